target_sources(loopsmith PRIVATE
  numeric.cpp)
