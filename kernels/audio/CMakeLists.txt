target_sources(loopsmith PRIVATE
  biquads.cpp
  filters.cpp
  formats.cpp
  interleaver.cpp
  levels.cpp
  resampler.cpp
  series.cpp
  weighted_sum.cpp)
