loopsmith_add_example(query_example main.cpp)
if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME query_example COMMAND query_example)
endif()
