# Install rules, the files behind find_package and pkg-config, and the CPack packages.
include(CMakePackageConfigHelpers)

# What a program must find besides the library: all that a static one links.
if(BUILD_SHARED_LIBS)
  set(required_packages "")
  set(debian_packages "")
  set(pc_definitions " -DLOOPSMITH_SHARED")
  set(pc_link_flags "")
else()
  set(required_packages ${LOOPSMITH_SYSTEM_PACKAGES})
  set(debian_packages ${LOOPSMITH_SYSTEM_DEBIAN_PACKAGES})
  set(pc_definitions "")
  # The C++ runtime is named for programs that the C compiler links.
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
  list(TRANSFORM runtime PREPEND -l)
  string(JOIN " " pc_link_flags "" ${LOOPSMITH_SYSTEM_LINK_FLAGS} ${runtime} -pthread)
endif()
if(LOOPSMITH_X86)
  install(DIRECTORY "${LOOPSMITH_GENERATED_INCLUDES}/loopsmith" TYPE INCLUDE)
endif()

install(TARGETS loopsmith EXPORT loopsmith-targets)
install(DIRECTORY include/loopsmith TYPE INCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/loopsmith")

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/loopsmith")
configure_package_config_file(cmake/loopsmith-config.cmake.in loopsmith-config.cmake
  INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(loopsmith-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT loopsmith-targets NAMESPACE loopsmith:: DESTINATION "${package_folder}")
install(FILES cmake/loopsmith-export.cmake
              "${PROJECT_BINARY_DIR}/loopsmith-config.cmake"
              "${PROJECT_BINARY_DIR}/loopsmith-config-version.cmake"
  DESTINATION "${package_folder}")

# Paths are relative to the .pc file, so that the installed tree can be moved.
file(RELATIVE_PATH pc_include_folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/loopsmith.pc.in loopsmith.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/loopsmith.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The loopsmith authors")
  set(CPACK_PACKAGE_DESCRIPTION "The library, its headers, and its CMake and pkg-config files.")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_SYSTEM_NAME "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ${BUILD_SHARED_LIBS})
  list(JOIN debian_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  include(CPack)
endif()
