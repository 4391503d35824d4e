# The C interface, twice: on the ordinary libraries, and as libshrike_rt.

if(SHRIKE_DETECT)
  shrike_add_library(c)
  target_link_libraries(shrike_c PRIVATE shrike::detect)
endif()
if(NOT SHRIKE_RUNTIME)
  return()
endif()

# libshrike_rt compiles what inference needs once more, without training. There backward() is not
# virtual (core/training.h), so `override` must go too, and the linker drops every backward pass.
add_compile_definitions(SHRIKE_INFERENCE_ONLY override=)
add_compile_options(-ffunction-sections -fdata-sections $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(sources core/*.cpp core/simd/*.cpp ops/*.cpp ops/conv/*.cpp nn/arena.cpp nn/compiled.cpp
            nn/fusion.cpp nn/load_graph.cpp data/image.cpp data/resize.cpp detect/infer/box_grid.cpp
            detect/infer/context.cpp detect/infer/network.cpp detect/infer/nms.cpp runtime/shrike.cpp)
set(kernels core/kernels/*.cpp ops/kernels/*.cpp data/kernels/resize.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM kernels PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB sources CONFIGURE_DEPENDS ${sources})
list(FILTER sources EXCLUDE REGEX "/(backward|random)\\.cpp$")

find_package(nlohmann_json 3.10 REQUIRED)
add_library(shrike_rt_parts STATIC ${sources})
shrike_configure(shrike_rt_parts)
shrike_add_kernels(rt_parts ${kernels})
target_precompile_headers(shrike_rt_parts PRIVATE ${SHRIKE_COMMON_HEADERS})
target_link_libraries(shrike_rt_parts PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(shrike_rt_parts PRIVATE -Os -fopenmp-simd -Wno-unknown-pragmas)
set_target_properties(shrike_rt_parts PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Only these files have loops of their own that inference spends time in.
list(FILTER sources INCLUDE REGEX "/(conv/[a-z]+|box_grid|copy|nms|packed|resize|sealed|strided)\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
set(needed "")
if(SHRIKE_RUNTIME_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(shrike_rt_parts PRIVATE OpenMP::OpenMP_CXX)
  set(needed ${OpenMP_CXX_LIB_NAMES})
endif()

# One object with just what the C functions reach, and no other name visible.
file(STRINGS shrike.h functions REGEX "^[a-z].* shrike_[a-z0-9_]+\\(")
list(TRANSFORM functions REPLACE "^.* (shrike_[a-z0-9_]+)\\(.*$" "-Wl,-u,\\1")
add_custom_command(
  OUTPUT shrike_rt.o
  DEPENDS shrike_rt_parts
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -Wl,--gc-sections,--force-group-allocation ${functions}
          $<TARGET_FILE:shrike_rt_parts> -o shrike_rt.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=shrike_* --strip-unneeded shrike_rt.o
  VERBATIM)

add_library(shrike_rt SHARED shrike_rt.o)
add_library(shrike_rt_static STATIC shrike_rt.o)
add_dependencies(shrike_rt_static shrike_rt)  # so that only one of them makes the object
target_link_options(shrike_rt PRIVATE -Wl,--no-undefined,--gc-sections,--strip-all)
set_target_properties(shrike_rt PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(name rt rt_static)
  add_library(shrike::${name} ALIAS shrike_${name})
  set_target_properties(shrike_${name} PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME shrike_rt EXPORT_NAME ${name})
  target_include_directories(shrike_${name} INTERFACE $<BUILD_INTERFACE:${SHRIKE_INCLUDE_DIR}>)
  target_link_libraries(shrike_${name} PRIVATE ${needed} stdc++ m)
endforeach()
