loopsmith_add_program(clock_bench clock_bench.cpp)
target_compile_options(clock_bench PRIVATE -O2)
