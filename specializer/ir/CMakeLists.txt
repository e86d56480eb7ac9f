target_sources(loopsmith PRIVATE
  evaluate.cpp
  graph.cpp
  loop_order.cpp
  program.cpp
  range.cpp)

# The scalar path is these loops, so they are worth vectorizing. No result depends on errno or on traps.
set_source_files_properties(evaluate.cpp TARGET_DIRECTORY loopsmith PROPERTIES
  COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU,Clang>:-O3;-fno-math-errno;-fno-trapping-math>")
