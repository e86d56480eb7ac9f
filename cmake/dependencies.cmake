# What the library itself needs. Tests, benchmarks and examples find their own dependencies.
#
# Each one is a target that the parent project has made, or else a package of the system, or else a pinned
# commit. A commit is only unpacked: its sources are compiled into the library, so that the installed package
# needs nothing from it. What the library links from the system is listed in
#   LOOPSMITH_SYSTEM_PACKAGES           for find_dependency, if the library is static
#   LOOPSMITH_SYSTEM_LINK_FLAGS         likewise for pkg-config
#   LOOPSMITH_SYSTEM_DEBIAN_PACKAGES    likewise for the .deb
include(FetchContent)
include("${CMAKE_CURRENT_LIST_DIR}/find.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/xbyak.cmake")
find_package(Threads REQUIRED)

set(LOOPSMITH_SYSTEM_PACKAGES Threads)
set(LOOPSMITH_SYSTEM_LINK_FLAGS ${CMAKE_DL_LIBS})
list(TRANSFORM LOOPSMITH_SYSTEM_LINK_FLAGS PREPEND -l)
set(LOOPSMITH_SYSTEM_DEBIAN_PACKAGES "")

# Sets <name>_source. FETCHCONTENT_SOURCE_DIR_<NAME> names a copy to use in place of the download.
function(loopsmith_fetch name repository release commit)
  message(STATUS "loopsmith: using the sources of ${name} ${release}")
  FetchContent_Declare(${name} GIT_REPOSITORY "https://github.com/${repository}.git" GIT_TAG ${commit}
    GIT_SUBMODULES "" SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source)
  set(${name}_source "${source}" PARENT_SCOPE)
endfunction()

macro(loopsmith_link_package package target link_flag debian_package)
  target_link_libraries(loopsmith PRIVATE ${target})
  list(APPEND LOOPSMITH_SYSTEM_PACKAGES ${package})
  list(APPEND LOOPSMITH_SYSTEM_LINK_FLAGS ${link_flag})
  list(APPEND LOOPSMITH_SYSTEM_DEBIAN_PACKAGES ${debian_package})
endmacro()

# loopsmith_embed([SOURCES <pattern>...] INCLUDES <folder>... [DEFINITIONS <definition>...])
function(loopsmith_embed)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "SOURCES;INCLUDES;DEFINITIONS")
  target_include_directories(loopsmith SYSTEM PRIVATE ${arg_INCLUDES})
  target_compile_definitions(loopsmith PRIVATE ${arg_DEFINITIONS})
  if(arg_SOURCES)
    file(GLOB sources ${arg_SOURCES})
    target_sources(loopsmith PRIVATE ${sources})
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -w)
  endif()
endfunction()

target_link_libraries(loopsmith PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

loopsmith_find_package(xbyak xbyak::xbyak 6.68)
if(found)
  get_target_property(folders xbyak::xbyak INTERFACE_INCLUDE_DIRECTORIES)
  string(REGEX REPLACE "\\$<BUILD_INTERFACE:([^>]*)>" "\\1" folders "${folders}")
else()
  loopsmith_fetch(xbyak herumi/xbyak 6.68 a1ac3750f9a639b5a6c6d6c7da4259b8d6790989)
  set(folders "${xbyak_source}")
endif()
find_path(loopsmith_xbyak_folder xbyak.h PATHS ${folders} PATH_SUFFIXES xbyak
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
loopsmith_copy_xbyak("${loopsmith_xbyak_folder}")

if(LOOPSMITH_X86)
  loopsmith_find_package(CpuFeatures CpuFeatures::cpu_features 0.7)
  if(found)
    loopsmith_link_package(CpuFeatures CpuFeatures::cpu_features -lcpu_features libcpu-features-dev)
    if(NOT WIN32)
      # Its archive has default visibility, so one plugin could otherwise call another's version of it.
      set(hide_cpu_features -Wl,--exclude-libs,libcpu_features.a)
      target_link_libraries(loopsmith PRIVATE ${hide_cpu_features})
      list(APPEND LOOPSMITH_SYSTEM_LINK_FLAGS ${hide_cpu_features})
    endif()
  else()
    enable_language(C)
    loopsmith_fetch(cpu_features google/cpu_features 0.7.0 8a494eb1e158ec2050e5f699a504fbc9b896a43b)
    set(sources impl_x86_*.c filesystem.c stack_line_reader.c string_view.c)
    list(TRANSFORM sources PREPEND "${cpu_features_source}/src/")
    loopsmith_embed(SOURCES ${sources} INCLUDES "${cpu_features_source}/include"
      DEFINITIONS STACK_LINE_READER_BUFFER_SIZE=1024 $<$<PLATFORM_ID:Darwin>:HAVE_SYSCTLBYNAME>)
  endif()
endif()

# Only the headers of spdlog and fmt are used, by one file and under other names, so nothing is linked.
loopsmith_find_package(spdlog spdlog::spdlog 1.10)
if(found)
  loopsmith_embed(INCLUDES "$<TARGET_PROPERTY:spdlog::spdlog,INTERFACE_INCLUDE_DIRECTORIES>"
    DEFINITIONS "$<TARGET_PROPERTY:spdlog::spdlog,INTERFACE_COMPILE_DEFINITIONS>")
else()
  loopsmith_fetch(spdlog gabime/spdlog 1.10.0 76fb40d95455f249bd70824ecfcae7a8f0930fa3)
  loopsmith_fetch(fmt fmtlib/fmt 9.1.0 a33701196adfad74917046096bf5a2aa0ab0bb50)
  loopsmith_embed(INCLUDES "${spdlog_source}/include" "${fmt_source}/include" DEFINITIONS SPDLOG_FMT_EXTERNAL)
endif()

# Zydis 3 has no encoder, and each major version changes the interface.
loopsmith_find_package(zydis Zydis::Zydis 4.0 BELOW 6)
if(found)
  loopsmith_link_package(zydis Zydis::Zydis -lZydis libzydis-dev)
else()
  enable_language(C)
  loopsmith_fetch(zydis zyantific/zydis 4.0.0 1ba75aeefae37094c7be8eba07ff81d4fe0f1f20)
  loopsmith_fetch(zycore zyantific/zycore-c 1.4.1 1401fb85ac313f6605ec795c52bf99ea3f292a69)
  loopsmith_embed(SOURCES "${zydis_source}/src/*.c"
    INCLUDES "${zydis_source}/include" "${zydis_source}/src" "${zycore_source}/include"
    DEFINITIONS ZYDIS_STATIC_BUILD ZYCORE_STATIC_BUILD)
endif()

# xxHash is used as a header-only library, with internal linkage. XXH3 is stable from 0.8 on.
find_path(LOOPSMITH_XXHASH_INCLUDE_DIR xxhash.h)
set(xxhash_version "")
if(LOOPSMITH_XXHASH_INCLUDE_DIR)
  file(STRINGS "${LOOPSMITH_XXHASH_INCLUDE_DIR}/xxhash.h" lines REGEX "^#define XXH_VERSION_(MAJOR|MINOR) ")
  string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
  list(JOIN numbers . xxhash_version)
endif()
if(xxhash_version VERSION_GREATER_EQUAL 0.8)
  loopsmith_embed(INCLUDES "${LOOPSMITH_XXHASH_INCLUDE_DIR}")
else()
  loopsmith_fetch(xxhash Cyan4973/xxHash 0.8.1 35b0373c697b5f160d3db26b1cbb45a0d5ba788c)
  loopsmith_embed(INCLUDES "${xxhash_source}")
endif()
