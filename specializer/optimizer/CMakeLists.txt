target_sources(loopsmith PRIVATE
  simplify.cpp)
