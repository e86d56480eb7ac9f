find_package(GTest CONFIG REQUIRED)

# A dependency that was compiled into the library, as in a cross build, has no target of its own.
foreach(dependency Zydis::Zydis spdlog::spdlog)
  if(NOT TARGET ${dependency})
    add_library(${dependency} INTERFACE IMPORTED)
    get_target_property(folders loopsmith INCLUDE_DIRECTORIES)
    target_include_directories(${dependency} INTERFACE ${folders})
    target_compile_definitions(${dependency} INTERFACE ZYDIS_STATIC_BUILD ZYCORE_STATIC_BUILD SPDLOG_FMT_EXTERNAL
      FMT_HEADER_ONLY)
  endif()
endforeach()

loopsmith_add_subfolders()
