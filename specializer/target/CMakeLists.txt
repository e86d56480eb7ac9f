target_sources(loopsmith PRIVATE cpu.cpp names.cpp resolve.cpp tiers.cpp)
