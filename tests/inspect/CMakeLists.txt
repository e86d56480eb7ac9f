loopsmith_add_program(debuggee debuggee.cpp)
loopsmith_add_test(inspect_tests debugging_test.cpp listing_test.cpp LIBRARIES test_support)
target_compile_definitions(inspect_tests PRIVATE DEBUGGEE="$<TARGET_FILE:debuggee>")
add_dependencies(inspect_tests debuggee)
