# Every back end is built on every processor, so that any tier can be explained and exported there.
target_sources(loopsmith PRIVATE compile.cpp describe.cpp host.cpp names.cpp x86/abi.cpp x86/cpu.cpp)
add_subdirectory(arm64)
add_subdirectory(x86)
