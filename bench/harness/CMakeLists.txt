add_library(bench_harness STATIC measure.cpp settings.cpp table.cpp)
loopsmith_set_defaults(bench_harness)
target_include_directories(bench_harness PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(bench_harness PUBLIC loopsmith::loopsmith)

if(LOOPSMITH_BUILD_TESTS)
  find_package(GTest CONFIG REQUIRED)
  loopsmith_add_test(harness_tests harness_test.cpp LIBRARIES bench_harness)
endif()
