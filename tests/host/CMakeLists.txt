# The library as a guest in other programs: in plugins, beside other versions of its dependencies, and called
# from code that another compiler built.
add_subdirectory(plugins)

add_test(NAME symbol_audit COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/audit_symbols.sh" "${CMAKE_READELF}"
  $<TARGET_FILE:loopsmith> $<TARGET_OBJECTS:transient_code>)

# Without the project's defaults, which would redirect its include of xbyak to the library's copy.
if(LOOPSMITH_X86)
  add_executable(other_xbyak other_xbyak.cpp)
  target_include_directories(other_xbyak SYSTEM PRIVATE "${loopsmith_xbyak_folder}/..")
  target_compile_options(other_xbyak PRIVATE -O0)  # So that it has a copy of every inline function.
  target_link_libraries(other_xbyak PRIVATE loopsmith::loopsmith)
  add_test(NAME other_xbyak COMMAND other_xbyak)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  find_program(LOOPSMITH_OTHER_COMPILER NAMES clang++-19 clang++)
else()
  find_program(LOOPSMITH_OTHER_COMPILER NAMES g++)
endif()
if(LOOPSMITH_OTHER_COMPILER)
  add_custom_command(OUTPUT other_compiler.o
    COMMAND "${LOOPSMITH_OTHER_COMPILER}" -std=c++20 -fPIC -I "${PROJECT_SOURCE_DIR}/include"
            -isystem "${LOOPSMITH_GENERATED_INCLUDES}" -MD -MF other_compiler.d
            -c "${CMAKE_CURRENT_SOURCE_DIR}/other_compiler.cpp" -o "${CMAKE_CURRENT_BINARY_DIR}/other_compiler.o"
    DEPENDS other_compiler.cpp
    DEPFILE other_compiler.d
    VERBATIM)
  loopsmith_add_program(other_compiler other_compiler.o)
  set_target_properties(other_compiler PROPERTIES LINKER_LANGUAGE CXX)
  add_test(NAME other_compiler COMMAND other_compiler)
else()
  add_test(NAME other_compiler COMMAND "${CMAKE_COMMAND}" -E echo "skipped: needs both g++ and clang")
  set_tests_properties(other_compiler PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()
