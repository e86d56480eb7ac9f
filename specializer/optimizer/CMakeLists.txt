target_sources(loopsmith PRIVATE
  bits.cpp
  channels.cpp
  contraction.cpp
  conversions.cpp
  division.cpp
  floats.cpp
  identities.cpp
  lifting.cpp
  live_bits.cpp
  narrowing.cpp
  neighbours.cpp
  optimizer.cpp
  reassociation.cpp
  reductions.cpp
  sums.cpp
  superwords.cpp
  tables.cpp)
