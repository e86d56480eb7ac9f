find_package(PkgConfig)
if(PkgConfig_FOUND AND NOT CMAKE_CROSSCOMPILING)
  pkg_check_modules(avutil IMPORTED_TARGET libavutil)
  pkg_check_modules(zimg IMPORTED_TARGET zimg)
endif()

loopsmith_add_test(video_tests
  color_test.cpp
  colorimetry.cpp
  drawing_test.cpp
  effects_test.cpp
  ffmpeg_test.cpp
  frame.cpp
  reference.cpp
  resize_test.cpp
  zimg_test.cpp
  LIBRARIES test_support)

# Without a peer, the tests that need it report a skip.
target_link_libraries(video_tests PRIVATE
  $<TARGET_NAME_IF_EXISTS:PkgConfig::avutil> $<TARGET_NAME_IF_EXISTS:PkgConfig::zimg>)
target_compile_definitions(video_tests PRIVATE
  HAVE_FFMPEG=$<TARGET_EXISTS:PkgConfig::avutil> HAVE_ZIMG=$<TARGET_EXISTS:PkgConfig::zimg>)
