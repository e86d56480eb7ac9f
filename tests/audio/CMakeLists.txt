loopsmith_add_test(audio_tests audio_test.cpp filters_test.cpp LIBRARIES test_support)
