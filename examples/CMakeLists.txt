# Programs that time their own code with ampbench. This folder builds by itself:
#   cmake -S examples -B examples-build -DCMAKE_PREFIX_PATH=WHERE_AMPBENCH_IS && cmake --build examples-build
cmake_minimum_required(VERSION 3.22)
project(ampbench_examples LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(ampbench REQUIRED)

add_executable(own_phases own_phases.cpp)
target_link_libraries(own_phases PRIVATE ampbench::ampbench)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(own_kernel own_kernel.cu)
  target_link_libraries(own_kernel PRIVATE ampbench::ampbench)
else()
  message(STATUS "There is no nvcc on PATH or in CUDACXX, so own_kernel is left out")
endif()
