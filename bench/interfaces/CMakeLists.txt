find_package(PkgConfig REQUIRED)
pkg_check_modules(PIXMAN REQUIRED IMPORTED_TARGET pixman-1)

loopsmith_add_program(drawing_bench drawing_bench.cpp LIBRARIES bench_harness PkgConfig::PIXMAN Threads::Threads)
loopsmith_add_program(sweep_bench sweep_bench.cpp LIBRARIES bench_harness PkgConfig::PIXMAN)
loopsmith_add_program(calls_bench calls_bench.cpp LIBRARIES bench_harness)
loopsmith_add_peer_builds(calls_bench amplify.cpp)

if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME calls_bench_outputs_agree COMMAND calls_bench --seconds 0 --offset 1)
endif()
