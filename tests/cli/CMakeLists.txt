loopsmith_add_test(features_tests features_test.cpp)
if(UNIX AND LOOPSMITH_X86_64 AND NOT CMAKE_CROSSCOMPILING)
  loopsmith_add_test(export_tests environment_test.cpp export_names_test.cpp)
endif()

if(NOT TARGET loopsmith_cli OR NOT UNIX OR CMAKE_CROSSCOMPILING)
  return()
endif()
set(samples "${PROJECT_SOURCE_DIR}/tests/text/version1")

loopsmith_add_test(cli_tests cli_test.cpp)
add_dependencies(cli_tests loopsmith_cli)
target_compile_definitions(cli_tests PRIVATE PROGRAM="$<TARGET_FILE:loopsmith_cli>" SAMPLES="${samples}")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64" AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND NOT APPLE)
  # Plain C that links nothing but its kernels.
  enable_language(C)
  add_executable(exported_tests exported_test.c)
  # Its headers exist only after a build, so clang-tidy cannot read it.
  set_target_properties(exported_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  loopsmith_export_kernel(exported_tests "${samples}/amplify.loop" SET gain=2.5 limit=true)
  loopsmith_export_kernel(exported_tests "${samples}/fir.loop" SYMBOL difference 2D FAST ISA sse SET "taps=1, -1")
  add_test(NAME exported_tests COMMAND exported_tests)
endif()
