loopsmith_add_test(text_tests errors_test.cpp exercise.cpp forms_test.cpp meaning_test.cpp version1_test.cpp
  LIBRARIES test_support)
target_compile_definitions(text_tests PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/version1"
  SEEDS="${PROJECT_SOURCE_DIR}/tests/libfuzzer/text")
