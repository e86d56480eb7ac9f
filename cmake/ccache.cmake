# Included by the development presets: compiles through ccache where it is installed.
find_program(LOOPSMITH_CCACHE ccache)
if(LOOPSMITH_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${LOOPSMITH_CCACHE}")
endif()
