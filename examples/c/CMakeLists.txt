enable_language(C)

loopsmith_add_c_program(c_example main.c)
if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME c_example COMMAND c_example)
  set_tests_properties(c_example PROPERTIES PASS_REGULAR_EXPRESSION "centre 255 0 0, corner 0 0 255")
endif()
