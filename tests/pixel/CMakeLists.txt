find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(pixman IMPORTED_TARGET pixman-1)
endif()
find_library(LOOPSMITH_LIBYUV yuv)
find_package(TBB CONFIG QUIET)

loopsmith_add_test(pixel_tests
  blend_test.cpp
  format_test.cpp
  migrating_test.cpp
  oracle.cpp
  peers_test.cpp
  picture.cpp
  pipeline_test.cpp
  scaling_test.cpp
  source_test.cpp
  stage_test.cpp
  sweep_test.cpp
  yuv_test.cpp
  LIBRARIES test_support)

# Without a peer, the tests that need it report a skip.
set(PIXMAN_library $<TARGET_NAME_IF_EXISTS:PkgConfig::pixman>)
set(LIBYUV_library $<$<BOOL:${LOOPSMITH_LIBYUV}>:${LOOPSMITH_LIBYUV}>)
set(TBB_library $<TARGET_NAME_IF_EXISTS:TBB::tbb>)
foreach(peer IN ITEMS PIXMAN LIBYUV TBB)
  target_link_libraries(pixel_tests PRIVATE ${${peer}_library})
  target_compile_definitions(pixel_tests PRIVATE HAVE_${peer}=$<BOOL:${${peer}_library}>)
endforeach()

if(TARGET loopsmith_demo)
  loopsmith_add_test(demo_tests demo_test.cpp LIBRARIES example_common)
  find_package(PNG REQUIRED)
  target_link_libraries(demo_tests PRIVATE PNG::PNG)
  target_compile_definitions(demo_tests PRIVATE DEMO_PATH="$<TARGET_FILE:loopsmith_demo>")
  add_dependencies(demo_tests loopsmith_demo)
  add_test(NAME contact_sheet COMMAND contact_sheet)
  add_test(NAME zone_plate COMMAND zone_plate)
  if(TARGET transcode)
    add_test(NAME transcode COMMAND transcode)
    set_tests_properties(transcode PROPERTIES PASS_REGULAR_EXPRESSION "40 frames of 426 x 240")
  endif()
  add_test(NAME video_overlay COMMAND video_overlay)
  set_tests_properties(video_overlay PROPERTIES PASS_REGULAR_EXPRESSION " 0 compiles")
endif()
