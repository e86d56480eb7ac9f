loopsmith_add_test(cache_tests cache_test.cpp code_memory_test.cpp)
