target_sources(loopsmith PRIVATE cpu.cpp host.cpp names.cpp)
