# Install rules, and the files behind find_package(loopsmith).
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/loopsmith")
get_target_property(LOOPSMITH_LIBRARY_TYPE loopsmith TYPE)

configure_package_config_file(cmake/loopsmith-config.cmake.in loopsmith-config.cmake
  INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(loopsmith-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS loopsmith EXPORT loopsmith-targets)
install(DIRECTORY include/loopsmith TYPE INCLUDE)
install(EXPORT loopsmith-targets NAMESPACE loopsmith:: DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/loopsmith-config.cmake"
              "${PROJECT_BINARY_DIR}/loopsmith-config-version.cmake"
  DESTINATION "${package_folder}")
install(FILES LICENSE TYPE DOC)
