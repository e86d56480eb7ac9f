target_sources(loopsmith PRIVATE
  cache.cpp
  claim.cpp
  code_memory.cpp
  granule_map.cpp
  host_code.cpp
  index.cpp
  key.cpp
  node.cpp
  process_lock.cpp
  unload.cpp)
if(WIN32)
  target_sources(loopsmith PRIVATE os_windows.cpp)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT LOOPSMITH_PORTABLE_OS)
  target_sources(loopsmith PRIVATE os_linux.cpp os_posix.cpp)
else()
  target_sources(loopsmith PRIVATE os_portable.cpp os_posix.cpp)
endif()

loopsmith_add_subfolders()
