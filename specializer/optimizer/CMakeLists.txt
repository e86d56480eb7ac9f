target_sources(loopsmith PRIVATE
  channels.cpp
  conversions.cpp
  division.cpp
  identities.cpp
  lifting.cpp
  narrowing.cpp
  restructure.cpp
  simplify.cpp
  sums.cpp
  tables.cpp)
