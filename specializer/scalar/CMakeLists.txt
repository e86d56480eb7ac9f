target_sources(loopsmith PRIVATE
  interpreter.cpp)
