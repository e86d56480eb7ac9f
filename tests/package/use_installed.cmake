# cmake -DPREFIX=... -DSCRATCH=... [-DBUILD=...] [-DCOMPILER=...] [-DFLAGS=...] -P use_installed.cmake
# Builds and runs programs that know only where loopsmith is installed: two in C++ through find_package, and
# one in C through pkg-config. Given a BUILD folder, first installs it elsewhere and moves that to PREFIX.
macro(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

file(REMOVE_RECURSE "${SCRATCH}")
if(BUILD)
  run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${SCRATCH}/staged" OUTPUT_QUIET)
  file(RENAME "${SCRATCH}/staged" "${PREFIX}")
endif()

if(COMPILER)
  set(ENV{CXX} "${COMPILER}")
endif()
run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/consumer" -B "${SCRATCH}/build" -G Ninja --log-level=WARNING
  "-DCMAKE_PREFIX_PATH=${PREFIX}" "-DCMAKE_CXX_FLAGS=${FLAGS}")
run("${CMAKE_COMMAND}" --build "${SCRATCH}/build")
run("${CMAKE_CTEST_COMMAND}" --test-dir "${SCRATCH}/build" --output-on-failure --no-tests=error)

file(GLOB_RECURSE pc_file "${PREFIX}/loopsmith.pc")
cmake_path(GET pc_file PARENT_PATH pc_folder)
set(ENV{PKG_CONFIG_PATH} "${pc_folder}")
set(ENV{LD_LIBRARY_PATH} "${pc_folder}/..")
run(pkg-config --cflags --libs loopsmith OUTPUT_VARIABLE pc_flags)
separate_arguments(flags UNIX_COMMAND "${FLAGS} ${pc_flags}")
run(cc "${CMAKE_CURRENT_LIST_DIR}/../../examples/c/main.c" ${flags} -o "${SCRATCH}/disc")
run("${SCRATCH}/disc" OUTPUT_VARIABLE output)
if(NOT output MATCHES "centre 255 0 0, corner 0 0 255")
  message(FATAL_ERROR "The C program printed: ${output}")
endif()
