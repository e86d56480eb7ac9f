if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND UNIX)
  loopsmith_add_test(abi_tests abi_test.cpp checker_test.cpp cpu_test.cpp LIBRARIES test_support)
endif()
