find_package(Python3 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  add_test(NAME layer_check_finds_faults COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/check_test.py")
endif()
