find_package(PkgConfig REQUIRED)
pkg_check_modules(PIXMAN REQUIRED IMPORTED_TARGET pixman-1)

loopsmith_add_program(drawing_bench drawing_bench.cpp LIBRARIES bench_harness PkgConfig::PIXMAN Threads::Threads)
loopsmith_add_program(sweep_bench sweep_bench.cpp LIBRARIES bench_harness PkgConfig::PIXMAN)
