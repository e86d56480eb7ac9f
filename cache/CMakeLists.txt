target_sources(loopsmith PRIVATE
  cache.cpp
  claim.cpp
  code_memory.cpp
  granule_map.cpp
  host_code.cpp
  index.cpp
  key.cpp
  node.cpp
  os_linux.cpp
  process_lock.cpp)

loopsmith_add_subfolders()
