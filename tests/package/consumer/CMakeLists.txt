cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(loopsmith 0.1 REQUIRED)

add_executable(amplify amplify.cpp)
target_link_libraries(amplify PRIVATE loopsmith::loopsmith)
target_compile_options(amplify PRIVATE -ffp-contract=off)
