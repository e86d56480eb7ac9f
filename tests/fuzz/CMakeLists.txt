if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|aarch64" AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND UNIX)
  loopsmith_add_test(fuzz_tests campaign.cpp check.cpp fuzz_test.cpp generator.cpp indexed.cpp model.cpp
    shrink.cpp sketch.cpp tolerance.cpp trial.cpp whole.cpp ../matrix/reference.cpp LIBRARIES test_support)
  loopsmith_test_other_cores(fuzz_tests "Fuzz.*")
  target_sources(fuzz_tests PRIVATE branches.cpp)
  target_link_libraries(fuzz_tests PRIVATE Zydis::Zydis)
  target_compile_definitions(fuzz_tests PRIVATE REGRESSIONS="${CMAKE_CURRENT_SOURCE_DIR}/regressions.txt")
  # The model takes a fifth of a run at the -O1 of other tests.
  set_source_files_properties(model.cpp ../matrix/reference.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
