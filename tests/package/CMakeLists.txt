if(NOT LOOPSMITH_INSTALL)
  return()
endif()

add_test(NAME installed_package
  COMMAND ${CMAKE_COMMAND}
    "-DBUILD=${PROJECT_BINARY_DIR}"
    "-DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch"
    "-DCONFIG=$<CONFIG>"
    "-DGENERATOR=${CMAKE_GENERATOR}"
    "-DCOMPILER=${CMAKE_CXX_COMPILER}"
    "-DFLAGS=${CMAKE_CXX_FLAGS}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/install_and_use.cmake")

# Never built. It records the compiler flags that scripts/lint needs for this file.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/amplify.cpp)
loopsmith_set_defaults(package_consumer)
target_link_libraries(package_consumer PRIVATE loopsmith::loopsmith)
