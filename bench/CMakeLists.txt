find_package(benchmark REQUIRED)
include(harness/builds.cmake)

loopsmith_add_subfolders()
