target_sources(loopsmith PRIVATE
  arguments.cpp
  builder.cpp
  channels.cpp
  declarations.cpp
  expr.cpp
  operand.cpp
  recurrences.cpp)
