loopsmith_add_example(rasterizer_example main.cpp scene.cpp triangles.cpp LIBRARIES example_common)
# The generic loop must round as the kernel does, for the pictures to be the same.
target_compile_options(rasterizer_example PRIVATE -O3 -ffp-contract=off)
if(LOOPSMITH_BUILD_TESTS)
  add_test(NAME rasterizer_example COMMAND rasterizer_example "${CMAKE_CURRENT_BINARY_DIR}/scene.png")
endif()
