target_sources(loopsmith PRIVATE
  c_names.cpp
  elf.cpp
  export.cpp
  function.cpp
  function_table.cpp
  gdb.cpp
  hooks.cpp
  instruction.cpp
  ir_dump.cpp
  jitdump.cpp
  listing.cpp
  text.cpp
  unwind.cpp)
