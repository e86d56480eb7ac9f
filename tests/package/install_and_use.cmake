# Installs the build, moves the installed tree, and builds and runs a project that knows only where it is now.
file(REMOVE_RECURSE "${SCRATCH}")
execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET
  COMMAND "${CMAKE_COMMAND}" --install "${BUILD}" --config "${CONFIG}" --prefix "${SCRATCH}/staged")
file(RENAME "${SCRATCH}/staged" "${SCRATCH}/moved here")

execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${CMAKE_CURRENT_LIST_DIR}/consumer" "${SCRATCH}/build"
    --build-generator "${GENERATOR}"
    --build-options "-DCMAKE_PREFIX_PATH=${SCRATCH}/moved here" "-DCMAKE_CXX_COMPILER=${COMPILER}"
      "-DCMAKE_CXX_FLAGS=${FLAGS}"
    --test-command amplify)
