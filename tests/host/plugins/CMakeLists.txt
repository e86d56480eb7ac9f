# Part of the test suite, where each plugin has its own copy of the static library. scripts/test-packaging
# also builds this folder as a project of its own, against the shared library.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.22)
  project(plugins LANGUAGES CXX)
  find_package(loopsmith REQUIRED)
  find_package(GTest CONFIG REQUIRED)
  enable_testing()
endif()

# Unoptimized and with default visibility, the plugins have as many symbols as can be for the loader to merge.
add_compile_options(-O0)
link_libraries(loopsmith::loopsmith)

add_library(transient_code OBJECT transient.cpp)
set_target_properties(transient_code PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_executable(plugin_tests plugin_test.cpp)
target_include_directories(plugin_tests PRIVATE ../../..)
target_link_libraries(plugin_tests PRIVATE GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_definitions(plugin_tests PRIVATE PLUGINS="$<TARGET_FILE_DIR:sibling_plugin_1>")
add_test(NAME plugin_tests COMMAND plugin_tests --gtest_brief=1)
# malloc counts the free chunks in its per-thread cache as being in use.
set_tests_properties(plugin_tests PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

foreach(number 1 2)
  add_library(sibling_plugin_${number} MODULE sibling.cpp)
  add_library(transient_plugin_${number} MODULE number.cpp $<TARGET_OBJECTS:transient_code>)
  target_link_options(transient_plugin_${number} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/transient.map")
  foreach(plugin sibling_plugin_${number} transient_plugin_${number})
    target_compile_definitions(${plugin} PRIVATE PLUGIN_NUMBER=${number})
    add_dependencies(plugin_tests ${plugin})
  endforeach()
endforeach()
