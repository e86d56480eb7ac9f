cmake_minimum_required(VERSION 3.22)
project(loopsmith VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "Turns loop descriptions and run-time constants into cached, branch-free machine code")

# Tests and benchmarks reach into the library, which a shared build does not allow.
include(CMakeDependentOption)
cmake_dependent_option(LOOPSMITH_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} "NOT BUILD_SHARED_LIBS" OFF)
cmake_dependent_option(LOOPSMITH_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL}
  "NOT BUILD_SHARED_LIBS" OFF)
option(LOOPSMITH_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(LOOPSMITH_BUILD_PYTHON "Build the Python package" OFF)
option(LOOPSMITH_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(LOOPSMITH_PORTABLE_OS "On Linux too, ask the system only for what POSIX has" OFF)
option(LOOPSMITH_PRECOMPILE_HEADERS "Precompile the standard headers that the library uses most" OFF)
option(LOOPSMITH_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(PROJECT_IS_TOP_LEVEL AND NOT multi_config AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/processor.cmake)
set(LOOPSMITH_GENERATED_INCLUDES "${PROJECT_BINARY_DIR}/generated/include")
set(LOOPSMITH_XBYAK_REDIRECTS "${PROJECT_BINARY_DIR}/generated/redirects")
include(cmake/targets.cmake)

add_library(loopsmith)
add_library(loopsmith::loopsmith ALIAS loopsmith)
loopsmith_set_defaults(loopsmith)
set_target_properties(loopsmith PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  DEFINE_SYMBOL LOOPSMITH_BUILDING
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(loopsmith PUBLIC cxx_std_20)
# Without this, position-independent code may not inline one of the library's functions into another.
target_compile_options(loopsmith PRIVATE $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
# A GNU-unique symbol is one for the whole process, and keeps the plugin that has it from being unloaded.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT WIN32)
  target_compile_options(loopsmith PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-gnu-unique>)
endif()
target_include_directories(loopsmith
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR})
if(BUILD_SHARED_LIBS)
  target_compile_definitions(loopsmith PUBLIC LOOPSMITH_SHARED)
  target_link_options(loopsmith PRIVATE
    "$<$<PLATFORM_ID:Linux>:LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map>")
endif()
if(WIN32)
  target_compile_definitions(loopsmith PRIVATE NOMINMAX)
endif()
if(LOOPSMITH_PRECOMPILE_HEADERS)
  set(common algorithm array bit cmath functional map memory optional span string string_view tuple unordered_map vector)
  list(TRANSFORM common REPLACE .+ "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(loopsmith PRIVATE ${common})
endif()
include(cmake/dependencies.cmake)

add_subdirectory(cache)
add_subdirectory(specializer)
add_subdirectory(kernels)
if(LOOPSMITH_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(LOOPSMITH_INSTALL)
  include(cmake/install.cmake)
endif()
if(LOOPSMITH_BUILD_TESTS)
  enable_testing()
endif()
if(LOOPSMITH_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(LOOPSMITH_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(LOOPSMITH_BUILD_BENCHMARKS)
  add_subdirectory(bench)
elseif(LOOPSMITH_BUILD_TESTS AND CMAKE_CROSSCOMPILING)
  add_subdirectory(bench/estimates)
endif()
