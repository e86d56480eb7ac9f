# A project that takes loopsmith in with add_subdirectory, and checks that it behaves as a guest.
cmake_minimum_required(VERSION 3.22)
project(platform_check LANGUAGES CXX)

set(flags_before "${CMAKE_CXX_FLAGS}|${CMAKE_BUILD_TYPE}|${CMAKE_CXX_STANDARD}")
set(LOOPSMITH_PRECOMPILE_HEADERS ON)
add_subdirectory(../../.. loopsmith)
if(NOT flags_before STREQUAL "${CMAKE_CXX_FLAGS}|${CMAKE_BUILD_TYPE}|${CMAKE_CXX_STANDARD}")
  message(FATAL_ERROR "loopsmith changed the flags of its parent project")
endif()
if(TARGET cache_tests OR TARGET latency_bench OR TARGET loopsmith_demo)
  message(FATAL_ERROR "loopsmith added its tests, benchmarks or examples to its parent project")
endif()

find_package(Threads REQUIRED)
add_executable(platform_check ../check.cpp)
target_link_libraries(platform_check PRIVATE loopsmith::loopsmith Threads::Threads)
target_compile_options(platform_check PRIVATE -ffp-contract=off)

if(LOOPSMITH_X86)
  add_executable(assembler_check ../../assembler/platform_check.cpp ../../assembler/random_program.cpp)
  target_include_directories(assembler_check PRIVATE ../../..)
  target_link_libraries(assembler_check PRIVATE loopsmith::loopsmith)
endif()
