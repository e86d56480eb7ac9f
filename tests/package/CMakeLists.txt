# scripts/test-packaging does the slower checks: the shared library, the packages and FetchContent.
set(configure ${CMAKE_COMMAND} -S "${CMAKE_CURRENT_SOURCE_DIR}/versions" -G "${CMAKE_GENERATOR}")
add_test(NAME dependency_versions COMMAND ${configure} -B system_versions)
add_test(NAME dependency_of_parent COMMAND ${configure} -B parent_version -DPARENT_VERSION=3.2.1)
set_tests_properties(dependency_of_parent PROPERTIES PASS_REGULAR_EXPRESSION "needs parents 4.0 or later")

if(NOT LOOPSMITH_INSTALL)
  return()
endif()

add_test(NAME installed_package
  COMMAND ${CMAKE_COMMAND}
    "-DBUILD=${PROJECT_BINARY_DIR}"
    "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch"
    "-DPREFIX=${CMAKE_CURRENT_BINARY_DIR}/scratch/moved"
    "-DCOMPILER=${CMAKE_CXX_COMPILER}"
    "-DFLAGS=${CMAKE_CXX_FLAGS}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/use_installed.cmake")

# Never built. It records the compiler flags that scripts/lint needs for these files.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/amplify.cpp consumer/composite.cpp)
loopsmith_set_defaults(package_consumer)
target_link_libraries(package_consumer PRIVATE loopsmith::loopsmith)
