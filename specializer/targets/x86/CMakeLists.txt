target_sources(loopsmith PRIVATE
  bitmaps.cpp
  capabilities.cpp
  compile.cpp
  costs.cpp
  emitter.cpp
  encodings.cpp
  expansions.cpp
  forms.cpp
  frame.cpp
  lane_shuffles.cpp
  machine.cpp
  natives.cpp
  scalars.cpp
  selector.cpp
  shuffles.cpp
  tables.cpp
  writer.cpp)
