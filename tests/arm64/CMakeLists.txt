if(UNIX AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  loopsmith_add_test(arm64_tests encoding_test.cpp neon_test.cpp LIBRARIES test_support)
endif()
