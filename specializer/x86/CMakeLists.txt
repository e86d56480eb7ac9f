target_sources(loopsmith PRIVATE
  abi.cpp
  compile.cpp)
