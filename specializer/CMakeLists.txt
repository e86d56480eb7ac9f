target_sources(loopsmith PRIVATE specializer.cpp)

if(LOOPSMITH_X86)
  loopsmith_add_subfolders()
else()
  loopsmith_add_subfolders(EXCEPT assembler)
endif()
