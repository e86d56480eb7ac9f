# estimate.py runs this under qemu. Nothing in it is timed.
loopsmith_add_program(estimate_listings listings.cpp)
set_target_properties(estimate_listings PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(estimate_listings PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_options(estimate_listings PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0 -fopenmp-simd>)
