find_package(PkgConfig REQUIRED)
pkg_check_modules(pixman REQUIRED IMPORTED_TARGET pixman-1)
pkg_check_modules(ORC REQUIRED IMPORTED_TARGET orc-0.4)
find_library(LOOPSMITH_LIBYUV yuv REQUIRED)
find_package(blend2d CONFIG QUIET)

loopsmith_add_benchmark(pixel_bench cases.cpp libyuv.cpp main.cpp pixman.cpp scene.cpp src_over.cpp
  LIBRARIES bench_harness PkgConfig::pixman PkgConfig::ORC ${LOOPSMITH_LIBYUV})
target_include_directories(pixel_bench PRIVATE "${PROJECT_SOURCE_DIR}/examples")
loopsmith_add_peer_builds(pixel_bench compiled.cpp)

if(TARGET blend2d::blend2d)
  target_sources(pixel_bench PRIVATE blend2d.cpp)
  target_link_libraries(pixel_bench PRIVATE blend2d::blend2d)
  target_compile_definitions(pixel_bench PRIVATE HAVE_BLEND2D)
endif()
