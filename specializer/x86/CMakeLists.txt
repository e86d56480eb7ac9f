target_sources(loopsmith PRIVATE
  abi.cpp
  allocator.cpp
  compile.cpp
  emitter.cpp
  frame.cpp)
