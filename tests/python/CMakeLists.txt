if(NOT TARGET loopsmith_python)
  return()
endif()

get_target_property(python loopsmith_python PYTHON_INTERPRETER)
add_test(NAME python_tests COMMAND "${python}" -B -m pytest -q -rs -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(python_tests PROPERTIES TIMEOUT 600 ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
