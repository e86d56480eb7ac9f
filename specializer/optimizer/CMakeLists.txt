target_sources(loopsmith PRIVATE
  bits.cpp
  channels.cpp
  contraction.cpp
  conversions.cpp
  division.cpp
  floats.cpp
  identities.cpp
  lifting.cpp
  narrowing.cpp
  neighbours.cpp
  optimizer.cpp
  reductions.cpp
  sums.cpp
  tables.cpp)
