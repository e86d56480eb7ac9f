# scripts/fuzz-parsers sets this, with clang and the sanitizers. Otherwise the targets are only compiled, so
# that they keep up with the library.
option(LOOPSMITH_LIBFUZZER "Link the libFuzzer targets" OFF)

function(add_fuzzer name)
  if(LOOPSMITH_LIBFUZZER)
    loopsmith_add_program(${name} ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${ARGV1})
    loopsmith_set_defaults(${name})
    target_link_libraries(${name} PRIVATE loopsmith::loopsmith)
  endif()
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
endfunction()

add_fuzzer(text_fuzzer text_fuzzer.cpp ../text/exercise.cpp ../support/guarded.cpp ../support/values.cpp)
add_fuzzer(assembly_fuzzer assembly_fuzzer.cpp)
