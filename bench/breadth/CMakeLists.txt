loopsmith_add_program(breadth_bench breadth_bench.cpp LIBRARIES bench_harness)
# Only generated code and the peers' loops are timed, so the rest need not be optimized much.
target_compile_options(breadth_bench PRIVATE -O1 -fopenmp-simd)
loopsmith_add_peer_builds(breadth_bench loops.cpp)

if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME breadth_bench_outputs_agree COMMAND breadth_bench --seconds 0 --size 201x5 --offset 1)
endif()
