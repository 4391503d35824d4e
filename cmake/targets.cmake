# How every Shrike target is compiled.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Headers are included as <shrike/core/tensor.h>: this folder holds a link for each library.
set(SHRIKE_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${SHRIKE_INCLUDE_DIR}/shrike)
foreach(folder core ops nn data detect cli tests)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${SHRIKE_INCLUDE_DIR}/shrike/${folder} SYMBOLIC)
endforeach()

file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/shrike.h ${SHRIKE_INCLUDE_DIR}/shrike/shrike.h SYMBOLIC)

# Precompiled, because parsing them takes longer than compiling most of Shrike's files.
set(SHRIKE_COMMON_HEADERS <algorithm> <cmath> <filesystem> <functional> <map> <memory> <optional>
                          <ostream> <string> <vector>)

function(shrike_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${SHRIKE_INCLUDE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                                           $<$<BOOL:${SHRIKE_WERROR}>:-Werror>)
  if(SHRIKE_SANITIZE)
    target_compile_definitions(${target} PRIVATE SHRIKE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# The library shrike::<name>, from every .cpp file below the current folder but those in kernels/.
function(shrike_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX "^kernels/")
  add_library(shrike_${name} STATIC ${sources})
  add_library(shrike::${name} ALIAS shrike_${name})
  set_target_properties(shrike_${name} PROPERTIES EXPORT_NAME ${name})
  shrike_configure(shrike_${name})
  target_precompile_headers(shrike_${name} PRIVATE ${SHRIKE_COMMON_HEADERS})
endfunction()

# For files that run once or handle little data: optimising them would only slow the build.
function(shrike_optimize_less level)
  if(SHRIKE_SANITIZE)
    set(level -O0)  # instrumented code takes several times as long to optimise
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<OR:$<CONFIG:Release>,$<CONFIG:>>:${level}>)
  if(level STREQUAL -O0)
    set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(SHRIKE_ISAS portable avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(SHRIKE_ISAS portable neon)
else()
  set(SHRIKE_ISAS portable)
endif()
set(SHRIKE_FLAGS_avx2 -mavx2 -mfma)
set(SHRIKE_FLAGS_avx512 -mavx2 -mfma -mavx512f -mavx512vl -mavx512bw -mavx512dq -mavx512bf16)
# On Arm, GCC moves loads ahead before it assigns registers, and then spills a tile's sums.
set(SHRIKE_FLAGS_neon $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)

# Compiles kernels/*.cpp, or the given files, into shrike_<name> once per instruction set, each in
# its own namespace.
# They are optimised in every build type: a library function left out of line would be compiled
# with one target's instructions, and the linker could hand that copy to all the others.
function(shrike_add_kernels name)
  file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp ${ARGN})
  foreach(isa IN LISTS SHRIKE_ISAS)
    set(target shrike_${name}_${isa})
    add_library(${target} OBJECT ${sources})
    shrike_configure(${target})
    target_compile_definitions(${target} PRIVATE SHRIKE_TARGET=${isa}
                                                 SHRIKE_TARGET_HEADER=<shrike/core/simd/${isa}.h>)
    target_compile_options(${target} PRIVATE -O2 -fno-math-errno ${SHRIKE_FLAGS_${isa}})
    if(SHRIKE_SANITIZE)
      # In unrolled loops these checks take minutes to compile. ASan still sees every access.
      target_compile_options(${target} PRIVATE -fno-sanitize-address-use-after-scope
                                               -fno-sanitize=null,alignment,pointer-overflow,bounds,object-size)
    endif()
    target_sources(shrike_${name} PRIVATE $<TARGET_OBJECTS:${target}>)
    set_property(GLOBAL APPEND PROPERTY SHRIKE_KERNEL_OBJECTS $<TARGET_OBJECTS:${target}>)
  endforeach()
endfunction()
