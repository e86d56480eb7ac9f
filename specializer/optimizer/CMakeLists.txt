target_sources(loopsmith PRIVATE
  bits.cpp
  channels.cpp
  contraction.cpp
  conversions.cpp
  division.cpp
  identities.cpp
  lifting.cpp
  narrowing.cpp
  pairs.cpp
  reductions.cpp
  restructure.cpp
  simplify.cpp
  sums.cpp
  tables.cpp)
