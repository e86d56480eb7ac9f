target_sources(loopsmith PRIVATE report.cpp)
