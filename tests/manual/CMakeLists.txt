# Runs the manual's commands and snippets, and opens the program's pages in a browser.
if(SHRIKE_SANITIZE OR NOT TARGET shrike)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
include(extract_blocks.cmake)

# A script of this folder, which is given the build folder.
function(shrike_add_script_test name script)
  add_test(NAME ${name} COMMAND ${here}/${script} ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED desk SKIP_RETURN_CODE 77)
endfunction()

add_test(NAME manual_desk COMMAND ${here}/prepare-desk ${PROJECT_BINARY_DIR})
set_tests_properties(manual_desk PROPERTIES FIXTURES_SETUP desk)

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/examples/*.md)
foreach(page IN LISTS pages)
  shrike_extract_blocks(${page} blocks)
  if(blocks)
    shrike_add_script_test(manual/${page} run-blocks ${page} ${blocks})
  endif()
endforeach()
shrike_add_script_test(manual_references check-references ${pages})
shrike_add_script_test(browser open-pages)
