target_sources(loopsmith PRIVATE
  angle.cpp
  exponential.cpp
  format.cpp
  logarithm.cpp
  math.cpp
  power.cpp
  remainder.cpp
  trigonometric.cpp)
