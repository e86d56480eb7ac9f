target_sources(loopsmith PRIVATE
  arrays.cpp
  buffers.cpp
  components.cpp
  fields.cpp
  interpreter.cpp
  plan.cpp
  reductions.cpp)
