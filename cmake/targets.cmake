# The functions with which the folders of this project declare their targets.

# The language level, warnings and floating-point rules of all code in the project.
function(loopsmith_set_defaults target)
  target_compile_features(${target} PRIVATE cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  target_include_directories(${target} SYSTEM BEFORE PRIVATE "${LOOPSMITH_XBYAK_REDIRECTS}")
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
    # A fused multiply-add would make C++ results differ from those of generated code.
    target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow
      $<$<BOOL:${LOOPSMITH_WARNINGS_AS_ERRORS}>:-Werror>)
  endif()
  if(LOOPSMITH_X87_MATH)
    # The x87 would otherwise keep extra bits from one statement to the next. And without SSE2, g++ 12.2
    # vectorizes within general registers, where it gets the high half of a 16-bit product wrong.
    target_compile_options(${target} PRIVATE -ffloat-store -fno-tree-vectorize)
  endif()
endfunction()

# loopsmith_add_subfolders([EXCEPT <name>...])
# Adds every immediate subfolder that has a CMakeLists.txt.
function(loopsmith_add_subfolders)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" EXCEPT)
  file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(NOT name IN_LIST arg_EXCEPT)
      add_subdirectory("${folder}")
    endif()
  endforeach()
endfunction()

# loopsmith_add_program(<name> <source>... [LIBRARIES <library>...])
# A program that links the library. It is written to bin/ in the build folder.
function(loopsmith_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  loopsmith_set_defaults(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  target_link_libraries(${name} PRIVATE loopsmith::loopsmith ${arg_LIBRARIES})
endfunction()

# loopsmith_add_example(<name> <source>... [LIBRARIES <library>...])
# Examples see the public headers only.
function(loopsmith_add_example name)
  loopsmith_add_program(${name} ${ARGN})
endfunction()

# loopsmith_add_test(<name> <source>... [LIBRARIES <library>...])
# A GoogleTest program, which may include internal headers, and its ctest entry.
function(loopsmith_add_test name)
  loopsmith_add_program(${name} ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main Threads::Threads)
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O1>)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

# loopsmith_test_other_cores(<name> <filter>)
# Runs some tests of a program again with the costs of other x86 cores, for which other code is chosen.
function(loopsmith_test_other_cores name filter)
  foreach(core skylake znver3)
    add_test(NAME ${name}_${core} COMMAND ${name} --gtest_brief=1 --gtest_filter=${filter})
    set_tests_properties(${name}_${core} PROPERTIES TIMEOUT 600 ENVIRONMENT LOOPSMITH_TUNE=${core})
  endforeach()
endfunction()

# loopsmith_add_benchmark(<name> <source>... [LIBRARIES <library>...])
# A Google Benchmark program. It gets the standard main() unless it defines one.
function(loopsmith_add_benchmark name)
  loopsmith_add_program(${name} ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE benchmark::benchmark_main Threads::Threads)
endfunction()
