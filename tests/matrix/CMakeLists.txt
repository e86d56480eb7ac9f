# The reference computes in 128-bit integers.
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  loopsmith_add_test(matrix_tests document_test.cpp forms_test.cpp lanewise_test.cpp movement_test.cpp
    reference.cpp ../fuzz/model.cpp ../fuzz/sketch.cpp ../fuzz/trial.cpp LIBRARIES test_support)
  target_compile_definitions(matrix_tests PRIVATE MATRIX_DOCUMENT="${PROJECT_SOURCE_DIR}/docs/matrix.md")
endif()
