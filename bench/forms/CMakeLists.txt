loopsmith_add_program(forms_bench forms_bench.cpp columns.cpp recurrences.cpp signals.cpp spans.cpp
  LIBRARIES bench_harness)
# The filters run under Precision::fast, so their peers may fuse too.
loopsmith_add_peer_builds(forms_bench signal_loops.cpp OPTIONS -ffp-contract=fast)
loopsmith_add_peer_builds(forms_bench column_loops.cpp)
loopsmith_add_peer_builds(forms_bench recurrence_loops.cpp)
loopsmith_add_peer_builds(forms_bench span_loops.cpp)

if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME forms_bench_outputs_agree COMMAND forms_bench --seconds 0 --size 333 --offset 1)
endif()
