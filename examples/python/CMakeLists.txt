# ctypes needs a shared library, and one that was built without a sanitizer. A shared build has no other tests.
find_program(LOOPSMITH_PYTHON python3)
if(PROJECT_IS_TOP_LEVEL AND BUILD_SHARED_LIBS AND LOOPSMITH_PYTHON AND NOT CMAKE_CROSSCOMPILING
   AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME python_example
    COMMAND "${LOOPSMITH_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/amplify.py" $<TARGET_FILE:loopsmith>)
endif()
