add_library(random_program OBJECT random_program.cpp)
loopsmith_set_defaults(random_program)
target_link_libraries(random_program PUBLIC test_support)
target_compile_options(random_program PRIVATE -O1)

loopsmith_add_test(assembler_tests gnu_test.cpp random_test.cpp requirements_test.cpp routine_test.cpp text_test.cpp
  LIBRARIES random_program test_support)
target_compile_definitions(assembler_tests PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND LOOPSMITH_X86_64 AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  target_sources(assembler_tests PRIVATE shadow_stack_test.cpp)
endif()

# scripts/test-platforms runs this one elsewhere too.
loopsmith_add_program(assembler_platform_check platform_check.cpp LIBRARIES random_program)
target_compile_options(assembler_platform_check PRIVATE -O0)
add_test(NAME assembler_platform_check COMMAND assembler_platform_check)

if(TARGET stack_machine)
  loopsmith_add_test(stack_machine_tests stack_machine_test.cpp LIBRARIES stack_machine_core)
  target_compile_definitions(stack_machine_tests PRIVATE STACK_MACHINE="$<TARGET_FILE:stack_machine>")
  add_dependencies(stack_machine_tests stack_machine)

  add_test(NAME assembler_hello COMMAND assembler_hello)
  set_tests_properties(assembler_hello PROPERTIES PASS_REGULAR_EXPRESSION "Hello, world! \\(0 to go\\)")
  add_test(NAME assembler_blend COMMAND assembler_blend)
endif()

# This CPU is unlikely to have 3DNow!, and a Phenom lacks everything after SSE3.
find_program(LOOPSMITH_QEMU qemu-x86_64)
if(LOOPSMITH_QEMU AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  add_test(NAME assembler_tests_on_phenom
    COMMAND "${LOOPSMITH_QEMU}" -cpu phenom $<TARGET_FILE:assembler_tests> --gtest_filter=Routines.*)
  foreach(model qemu64 phenom Conroe Penryn Nehalem SandyBridge Haswell Haswell,-xsave)
    add_test(NAME assembler_requirements_on_${model}
      COMMAND "${LOOPSMITH_QEMU}" -cpu ${model} $<TARGET_FILE:assembler_tests> --gtest_filter=Requirements.*)
  endforeach()
endif()
