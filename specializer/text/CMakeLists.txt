target_sources(loopsmith PRIVATE
  bindings.cpp
  declarations.cpp
  expressions.cpp
  fault.cpp
  functions.cpp
  lexer.cpp
  scope.cpp
  script.cpp
  statements.cpp
  term.cpp
  text.cpp
  translator.cpp
  user_functions.cpp)
