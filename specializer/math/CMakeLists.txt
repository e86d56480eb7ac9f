target_sources(loopsmith PRIVATE
  exponential.cpp
  format.cpp
  math.cpp
  trigonometric.cpp)
