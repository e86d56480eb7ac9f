loopsmith_add_test(service_tests
  allocations.cpp call_test.cpp hardened_test.cpp logging_test.cpp real_time_test.cpp request_test.cpp
  validator_test.cpp
  LIBRARIES spdlog::spdlog test_support)

# On its own, so that the sanitizer presets can build and run just this.
loopsmith_add_test(stress_tests stress_test.cpp)

# A program, since it has to check what happens before and after main().
loopsmith_add_program(static_lifetime static_lifetime.cpp)
target_include_directories(static_lifetime PRIVATE ${PROJECT_SOURCE_DIR})
add_test(NAME static_lifetime COMMAND static_lifetime)
set_tests_properties(static_lifetime PROPERTIES ENVIRONMENT LOOPSMITH_LOG=info)

add_test(NAME misuse_does_not_compile
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
          -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_errors.cmake)
