# Helpers for all test programs: link test_support and include "tests/support/...".
add_library(test_support STATIC decoder.cpp errors.cpp guarded.cpp native.cpp support.cpp tiers.cpp values.cpp)
target_sources(test_support PRIVATE $<IF:$<BOOL:${LOOPSMITH_X86}>,native_x86.cpp,native_arm64.cpp>)
loopsmith_set_defaults(test_support)
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC loopsmith::loopsmith GTest::gtest PRIVATE Zydis::Zydis)
