loopsmith_add_test(language_tests error_test.cpp feature_test.cpp form_call_test.cpp form_error_test.cpp
  form_test.cpp pitfall_test.cpp LIBRARIES test_support)

add_test(NAME type_mistakes_do_not_compile
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
          -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cpp -P ${PROJECT_SOURCE_DIR}/tests/service/expect_errors.cmake)
