loopsmith_add_program(race_bench race_bench.cpp LIBRARIES bench_harness ${CMAKE_DL_LIBS})

find_package(Python3 COMPONENTS Interpreter QUIET)
if(LOOPSMITH_BUILD_TESTS AND Python3_FOUND)
  add_test(NAME race_outputs_agree
    COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/race.py" $<TARGET_FILE:race_bench> 40
      --compiler "${CMAKE_CXX_COMPILER}" --work "${CMAKE_CURRENT_BINARY_DIR}/work" --seconds 0 --short)
endif()
