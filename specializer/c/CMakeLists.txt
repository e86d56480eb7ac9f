target_sources(loopsmith PRIVATE
  boundary.cpp
  drawing.cpp
  effects.cpp
  images.cpp
  kernels.cpp
  resizing.cpp)
set_source_files_properties(boundary.cpp TARGET_DIRECTORY loopsmith PROPERTIES
  COMPILE_DEFINITIONS "LOOPSMITH_VERSION=\"${PROJECT_VERSION}\"")

# loopsmith_add_c_program(<name> <source>...)
# A test or an example in strict C99. Its folder calls enable_language(C).
function(loopsmith_add_c_program name)
  loopsmith_add_program(${name} ${ARGN})
  # The C++ driver brings the C++ runtime, and that of any sanitizer.
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
endfunction()
