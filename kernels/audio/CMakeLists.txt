target_sources(loopsmith PRIVATE
  formats.cpp
  levels.cpp
  weighted_sum.cpp)
