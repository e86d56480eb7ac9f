target_sources(loopsmith PRIVATE
  components.cpp
  evaluate.cpp
  graph.cpp
  loop_order.cpp
  program.cpp
  range.cpp)

# The scalar path is these loops, so they are worth vectorizing. No result depends on errno or on traps.
# A header that was precompiled with other flags does not suit them.
set_source_files_properties(evaluate.cpp TARGET_DIRECTORY loopsmith PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU,Clang>:-O3;-fno-math-errno;-fno-trapping-math>")
