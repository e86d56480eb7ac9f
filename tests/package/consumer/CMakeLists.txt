cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(loopsmith 0.2 REQUIRED)
enable_testing()

foreach(program amplify composite)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE loopsmith::loopsmith)
  target_compile_options(${program} PRIVATE -ffp-contract=off)
  add_test(NAME ${program} COMMAND ${program})
endforeach()
