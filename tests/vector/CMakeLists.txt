if(UNIX AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  loopsmith_add_test(vector_tests ${sources} LIBRARIES test_support)
endif()
