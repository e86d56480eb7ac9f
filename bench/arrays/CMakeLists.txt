if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(wide_vectors -mprefer-vector-width=512)
endif()

loopsmith_add_program(arrays_bench arrays_bench.cpp generic.cpp LIBRARIES bench_harness)
# The float cases ask loopsmith for Precision::fast, so the compilers may contract too.
loopsmith_add_peer_builds(arrays_bench vectorized.cpp OPTIONS -ffp-contract=fast ${wide_vectors})

loopsmith_add_program(tiers_bench tiers_bench.cpp unvectorized.cpp LIBRARIES bench_harness)
set_source_files_properties(unvectorized.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-tree-vectorize;-fno-tree-slp-vectorize;-fno-trapping-math")

if(LOOPSMITH_BUILD_TESTS)
  foreach(program arrays_bench tiers_bench)
    add_test(NAME ${program}_outputs_agree COMMAND ${program} --seconds 0 --size 1001 --offset 1)
  endforeach()
endif()

# Halide compiles ahead of time here, since a call through its JIT takes longer than these loops do.
if(LOOPSMITH_BENCH_ALL_BUILDS)
  find_path(LOOPSMITH_HALIDE_INCLUDE_DIR Halide.h PATH_SUFFIXES halide14)
  find_library(LOOPSMITH_HALIDE_LIBRARY NAMES Halide Halide14)
  if(LOOPSMITH_HALIDE_INCLUDE_DIR AND LOOPSMITH_HALIDE_LIBRARY)
    add_executable(halide_pipelines halide_pipelines.cpp)
    loopsmith_set_defaults(halide_pipelines)
    target_compile_options(halide_pipelines PRIVATE -O0)
    target_link_libraries(halide_pipelines PRIVATE ${LOOPSMITH_HALIDE_LIBRARY})
    add_custom_command(OUTPUT halide_loops.o COMMAND halide_pipelines halide_loops.o DEPENDS halide_pipelines)
    add_custom_command(OUTPUT halide_loops_avx2.o COMMAND halide_pipelines halide_loops_avx2.o avx2
      DEPENDS halide_pipelines)
    target_sources(arrays_bench PRIVATE halide.cpp halide_loops.o halide_loops_avx2.o)
    foreach(target halide_pipelines arrays_bench)
      target_include_directories(${target} SYSTEM PRIVATE ${LOOPSMITH_HALIDE_INCLUDE_DIR})
    endforeach()
  endif()
endif()
