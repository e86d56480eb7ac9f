target_sources(loopsmith PRIVATE
  assembler.cpp
  body.cpp
  calls.cpp
  encoder.cpp
  flow.cpp
  layout.cpp
  operand_parser.cpp
  peephole.cpp
  requirements.cpp
  scanner.cpp
  source.cpp
  text.cpp
  variables.cpp)
