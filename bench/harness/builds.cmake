option(LOOPSMITH_BENCH_ALL_BUILDS "Compile the benchmarks' C++ loops with g++ and clang, for each tier" OFF)

if(LOOPSMITH_BENCH_ALL_BUILDS)
  find_program(LOOPSMITH_BENCH_GCC g++)
  find_program(LOOPSMITH_BENCH_CLANG clang++-19)
  include(CheckCXXSourceRuns)
  check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"avx512bw\"); }" LOOPSMITH_HOST_HAS_AVX512)
endif()

# loopsmith_add_peer_builds(<target> <source> [OPTIONS <flag>...])
# Links <source> into <target> once for each compiler and tier, at -O3; builds.hpp has the other half.
# Without LOOPSMITH_BENCH_ALL_BUILDS there is one build: this project's compiler, with -march=native.
function(loopsmith_add_peer_builds target source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" OPTIONS)
  # Like Precision::exact, these change no result. They let floating-point loops be vectorized.
  set(flags -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math -fopenmp-simd ${arg_OPTIONS})
  if(NOT LOOPSMITH_BENCH_ALL_BUILDS)
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES
      COMPILE_OPTIONS "${flags};$<$<NOT:$<BOOL:${CMAKE_CROSSCOMPILING}>>:-march=native>"
      COMPILE_DEFINITIONS "BENCH_COMPILER=\"C++\";BENCH_ISA=loopsmith::Isa::avx512")
    return()
  endif()

  set(tiers avx512)
  if(LOOPSMITH_HOST_HAS_AVX512)
    list(APPEND tiers avx2)
  endif()
  set(avx512_flags -march=native)
  set(avx2_flags -march=x86-64-v3)
  set(GCC_name g++)
  set(CLANG_name clang)
  set(CLANG_flags -fveclib=libmvec)
  cmake_path(GET source STEM stem)
  foreach(compiler GCC CLANG)
    if(NOT LOOPSMITH_BENCH_${compiler})
      continue()
    endif()
    foreach(tier IN LISTS tiers)
      set(object "${CMAKE_CURRENT_BINARY_DIR}/${stem}.${compiler}.${tier}.o")
      add_custom_command(OUTPUT "${object}"
        COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${LOOPSMITH_BENCH_${compiler}}" -std=c++20 -fPIE
          ${flags} ${${tier}_flags} ${${compiler}_flags}
          "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,;-I>"
          "-DBENCH_COMPILER=\"${${compiler}_name}\"" -DBENCH_ISA=loopsmith::Isa::${tier}
          -MD -MF "${object}.d" -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o "${object}"
        DEPENDS ${source} DEPFILE "${object}.d"
        COMMENT "Building ${source} with ${${compiler}_name} ${${tier}_flags}"
        COMMAND_EXPAND_LISTS VERBATIM)
      target_sources(${target} PRIVATE "${object}")
    endforeach()
  endforeach()
endfunction()
