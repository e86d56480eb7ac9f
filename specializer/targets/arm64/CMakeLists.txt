target_sources(loopsmith PRIVATE
  arithmetic.cpp
  compile.cpp
  costs.cpp
  cpu.cpp
  forms.cpp
  instructions.cpp
  selector.cpp
  shuffles.cpp
  structures.cpp
  writer.cpp)
