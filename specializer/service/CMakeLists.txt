target_sources(loopsmith PRIVATE
  background.cpp
  checked_call.cpp
  entry.cpp
  function.cpp
  kernel.cpp
  log.cpp
  modules.cpp
  service.cpp
  typed_slots.cpp)
