# A project that takes loopsmith from a git URL.
cmake_minimum_required(VERSION 3.22)
project(fetching LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(loopsmith GIT_REPOSITORY "${URL}" GIT_TAG "${COMMIT}")
FetchContent_MakeAvailable(loopsmith)

add_executable(composite ../consumer/composite.cpp)
target_link_libraries(composite PRIVATE loopsmith::loopsmith)
