find_package(PNG REQUIRED)

# What the pixel examples share: images that own their pixels, PNG files, and things to draw.
add_library(example_common STATIC artwork.cpp lettering.cpp png.cpp)
loopsmith_set_defaults(example_common)
target_include_directories(example_common PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(example_common PUBLIC loopsmith::loopsmith PRIVATE PNG::PNG)
