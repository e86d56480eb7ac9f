# scripts/test-platforms builds the same program for other platforms, through the project in project/.
loopsmith_add_program(platform_check check.cpp LIBRARIES Threads::Threads)
add_test(NAME platform_check COMMAND platform_check)
