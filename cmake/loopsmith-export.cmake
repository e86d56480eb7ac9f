# loopsmith_export_kernel(<target> <file> [SYMBOL <name>] [ISA <tier>] [WITHOUT <feature>...] [FAST] [2D]
#                         [SET <name>=<value>...])
#
# Compiles a kernel written as text at build time, links it into the target, and lets the target include
# <name>.h. The name defaults to the file's stem. The target needs no part of loopsmith at run time.
# Call it in the folder that defines the target. When cross-compiling, set LOOPSMITH_PROGRAM to a loopsmith
# program that runs on the build machine.
function(loopsmith_export_kernel target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "FAST;2D" "SYMBOL;ISA" "SET;WITHOUT")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "loopsmith_export_kernel: cannot make sense of: ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  if(WIN32 OR APPLE OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    message(FATAL_ERROR "loopsmith_export_kernel: the objects are x86-64 ELF, which this platform cannot link")
  endif()
  if(LOOPSMITH_PROGRAM)
    set(program "${LOOPSMITH_PROGRAM}")
  elseif(TARGET loopsmith::cli)
    set(program loopsmith::cli)
  else()
    message(FATAL_ERROR "loopsmith_export_kernel needs the loopsmith program: set LOOPSMITH_BUILD_CLI to ON")
  endif()

  get_filename_component(file "${file}" ABSOLUTE)
  if(NOT DEFINED arg_SYMBOL)
    get_filename_component(arg_SYMBOL "${file}" NAME_WLE)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/loopsmith-kernels/${target}")
  set(object "${folder}/${arg_SYMBOL}.o")
  set(header "${folder}/${arg_SYMBOL}.h")

  list(TRANSFORM arg_SET PREPEND --set=)
  list(TRANSFORM arg_WITHOUT PREPEND --without=)
  set(options ${arg_SET} ${arg_WITHOUT})
  if(DEFINED arg_ISA)
    list(APPEND options --isa=${arg_ISA})
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    list(APPEND options --isa=neon)
  endif()
  if(arg_FAST)
    list(APPEND options --fast)
  endif()
  if(arg_2D)
    list(APPEND options --2d)
  endif()

  add_custom_command(OUTPUT "${object}" "${header}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${program}" export "${file}" --symbol "${arg_SYMBOL}" --output "${object}" --header "${header}" ${options}
    DEPENDS "${file}" "${program}"
    COMMENT "Exporting the kernel ${arg_SYMBOL}"
    VERBATIM)
  target_sources(${target} PRIVATE "${object}" "${header}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
endfunction()
