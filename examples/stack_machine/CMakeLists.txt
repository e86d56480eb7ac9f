add_library(stack_machine_core OBJECT interpreter.cpp jit.cpp program.cpp samples.cpp)
loopsmith_set_defaults(stack_machine_core)
target_link_libraries(stack_machine_core PRIVATE loopsmith::loopsmith)
target_include_directories(stack_machine_core INTERFACE .)
# The interpreter is the yardstick, so it gets the same optimization in every build type.
set_source_files_properties(interpreter.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang>:-O2>)

loopsmith_add_example(stack_machine main.cpp LIBRARIES stack_machine_core)
