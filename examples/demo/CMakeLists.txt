find_package(CLI11 CONFIG REQUIRED)

loopsmith_add_example(loopsmith_demo main.cpp report.cpp LIBRARIES example_common CLI11::CLI11)
