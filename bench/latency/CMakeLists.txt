find_package(PkgConfig REQUIRED)
pkg_check_modules(ORC REQUIRED IMPORTED_TARGET orc-0.4)

loopsmith_add_benchmark(latency_bench compile_bench.cpp hit_bench.cpp LIBRARIES PkgConfig::ORC)

# A process can make its first request only once, so the benchmark starts this program for each sample.
loopsmith_add_program(first_request first_request.cpp LIBRARIES PkgConfig::ORC)
add_dependencies(latency_bench first_request)
target_compile_definitions(latency_bench PRIVATE FIRST_REQUEST_PROGRAM="$<TARGET_FILE_NAME:first_request>")
