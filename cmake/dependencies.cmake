# What the library itself needs. Tests, benchmarks and examples find their own dependencies.
find_package(Threads REQUIRED)
find_package(xbyak REQUIRED)
find_package(CpuFeatures REQUIRED)
find_package(spdlog REQUIRED)
find_package(zydis REQUIRED)

# xxHash is used as a header-only library.
find_path(LOOPSMITH_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
