target_sources(loopsmith PRIVATE
  arguments.cpp
  builder.cpp
  expr.cpp
  operand.cpp)
