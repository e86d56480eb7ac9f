loopsmith_add_example(zone_plate main.cpp LIBRARIES example_common)
