loopsmith_add_example(audio_example mixdown.cpp)
if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME audio_example COMMAND audio_example)
endif()
