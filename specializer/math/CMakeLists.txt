target_sources(loopsmith PRIVATE
  math.cpp)
