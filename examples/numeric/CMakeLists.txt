loopsmith_add_example(numeric_example neuron.cpp)
if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME numeric_example COMMAND numeric_example)
endif()
