loopsmith_add_test(math_tests exact_test.cpp math_test.cpp LIBRARIES test_support)
