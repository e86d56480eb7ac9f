# The reference computes in 128-bit integers.
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  loopsmith_add_test(matrix_tests lanewise_test.cpp movement_test.cpp reference.cpp LIBRARIES test_support)
endif()
