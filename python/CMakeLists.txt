# The Python package. pip builds it through pyproject.toml; otherwise it is laid out in the build folder, where
# PYTHONPATH=<build>/python finds it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS extension/*.cpp)
Python_add_library(loopsmith_python MODULE WITH_SOABI ${sources})
loopsmith_set_defaults(loopsmith_python)
set(package "${CMAKE_CURRENT_BINARY_DIR}/loopsmith")
set_target_properties(loopsmith_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY "$<1:${package}>"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  PYTHON_INTERPRETER "${Python_EXECUTABLE}")
target_compile_definitions(loopsmith_python PRIVATE LOOPSMITH_PYTHON_VERSION="${PROJECT_VERSION}")
target_link_libraries(loopsmith_python PRIVATE loopsmith::loopsmith pybind11::headers Threads::Threads)
# Another extension in the process may have its own copy of the library, or of what the library links.
target_link_options(loopsmith_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

if(SKBUILD)
  install(TARGETS loopsmith_python DESTINATION loopsmith)
else()
  file(MAKE_DIRECTORY "${package}")
  file(GLOB stale "${package}/*.py" "${package}/*.pyi")
  file(GLOB modules CONFIGURE_DEPENDS loopsmith/*.py loopsmith/*.pyi loopsmith/py.typed)
  if(stale)
    file(REMOVE ${stale})
  endif()
  foreach(module IN LISTS modules)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC COPY_ON_ERROR)
  endforeach()
endif()
