target_sources(loopsmith PRIVATE
  arrays.cpp
  buffers.cpp
  fields.cpp
  interpreter.cpp
  plan.cpp
  reductions.cpp)
