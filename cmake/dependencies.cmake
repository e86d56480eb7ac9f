# What the library itself needs. Tests, benchmarks and examples find their own dependencies.
#
# Each one is a target that the parent project has made, or else a package of the system, or else a pinned
# release. A release is only unpacked: its sources are compiled into the library, so that the installed
# package needs nothing from it. What came from the system is listed in
#   LOOPSMITH_SYSTEM_PACKAGES           for find_dependency, if the library is static
#   LOOPSMITH_SYSTEM_LINK_FLAGS         likewise for pkg-config
#   LOOPSMITH_SYSTEM_DEBIAN_PACKAGES    likewise for the .deb
include(FetchContent)
find_package(Threads REQUIRED)

set(LOOPSMITH_SYSTEM_PACKAGES Threads)
set(LOOPSMITH_SYSTEM_LINK_FLAGS "")
set(LOOPSMITH_SYSTEM_DEBIAN_PACKAGES "")

# Sets <name>_source. FETCHCONTENT_SOURCE_DIR_<NAME> names a copy to use in place of the download.
function(loopsmith_fetch name repository tag)
  message(STATUS "loopsmith: ${name} is not installed, so using the sources of ${tag}")
  FetchContent_Declare(${name} GIT_REPOSITORY "https://github.com/${repository}.git" GIT_TAG ${tag}
    GIT_SHALLOW ON GIT_SUBMODULES "" SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source)
  set(${name}_source "${source}" PARENT_SCOPE)
endfunction()

# Links the package's target if there is one, and sets `found`.
macro(loopsmith_use_package package target link_flags debian_package)
  if(NOT TARGET ${target})
    find_package(${package} CONFIG QUIET)
  endif()
  set(found FALSE)
  if(TARGET ${target})
    set(found TRUE)
    target_link_libraries(loopsmith PRIVATE ${target})
    list(APPEND LOOPSMITH_SYSTEM_PACKAGES ${package})
    list(APPEND LOOPSMITH_SYSTEM_LINK_FLAGS ${link_flags})
    list(APPEND LOOPSMITH_SYSTEM_DEBIAN_PACKAGES ${debian_package})
  endif()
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

target_link_libraries(loopsmith PRIVATE Threads::Threads)

if(LOOPSMITH_X86)
  # The only public dependency: assembler.hpp includes it.
  if(NOT TARGET xbyak::xbyak)
    find_package(xbyak CONFIG QUIET)
  endif()
  if(TARGET xbyak::xbyak)
    target_link_libraries(loopsmith PUBLIC xbyak::xbyak)
  else()
    loopsmith_fetch(xbyak herumi/xbyak v6.68)
    target_include_directories(loopsmith SYSTEM PUBLIC "$<BUILD_INTERFACE:${xbyak_source}>")
  endif()

  loopsmith_use_package(CpuFeatures CpuFeatures::cpu_features -lcpu_features libcpu-features-dev)
  # Optional: without it, the library reads CPUID itself.
  if(found)
    set_source_files_properties(specializer/targets/x86/cpu.cpp PROPERTIES COMPILE_DEFINITIONS LOOPSMITH_CPU_FEATURES)
  endif()
endif()

loopsmith_use_package(spdlog spdlog::spdlog "-lspdlog;-lfmt" libspdlog-dev)
if(NOT found)
  loopsmith_fetch(spdlog gabime/spdlog v1.10.0)
  loopsmith_fetch(fmt fmtlib/fmt 9.1.0)
  loopsmith_embed(INCLUDES "${spdlog_source}/include" "${fmt_source}/include"
    DEFINITIONS SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)
endif()

loopsmith_use_package(zydis Zydis::Zydis -lZydis libzydis-dev)
if(NOT found)
  enable_language(C)
  loopsmith_fetch(zydis zyantific/zydis v4.0.0)
  loopsmith_fetch(zycore zyantific/zycore-c v1.4.1)
  loopsmith_embed(SOURCES "${zydis_source}/src/*.c"
    INCLUDES "${zydis_source}/include" "${zydis_source}/src" "${zycore_source}/include"
    DEFINITIONS ZYDIS_STATIC_BUILD ZYCORE_STATIC_BUILD)
endif()

# xxHash is used as a header-only library.
find_path(LOOPSMITH_XXHASH_INCLUDE_DIR xxhash.h)
if(LOOPSMITH_XXHASH_INCLUDE_DIR)
  loopsmith_embed(INCLUDES "${LOOPSMITH_XXHASH_INCLUDE_DIR}")
else()
  loopsmith_fetch(xxhash Cyan4973/xxHash v0.8.1)
  loopsmith_embed(INCLUDES "${xxhash_source}")
endif()
