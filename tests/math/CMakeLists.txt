loopsmith_add_test(math_tests math_test.cpp LIBRARIES test_support)
