# What the compiler generates code for. CMAKE_SYSTEM_PROCESSOR would overlook flags such as -m32.
include(CheckCXXSourceCompiles)

function(loopsmith_check_condition result condition)
  check_cxx_source_compiles("#if ${condition}\nint main() {}\n#else\n#error\n#endif" ${result})
endfunction()

loopsmith_check_condition(LOOPSMITH_X86 "defined(__x86_64__) || defined(__i386__)")
loopsmith_check_condition(LOOPSMITH_X86_64 "defined(__x86_64__)")
loopsmith_check_condition(LOOPSMITH_X87_MATH "defined(__i386__) && !defined(__SSE2_MATH__) && !defined(__clang__)")
