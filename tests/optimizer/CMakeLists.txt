if(UNIX AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  loopsmith_add_test(optimizer_tests chains_test.cpp constants_test.cpp exactness_test.cpp lifting_test.cpp
    limits_test.cpp loops_test.cpp rules_test.cpp sums_test.cpp tables_test.cpp
    ../fuzz/generator.cpp ../fuzz/sketch.cpp ../fuzz/trial.cpp LIBRARIES test_support)
endif()
