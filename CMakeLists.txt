cmake_minimum_required(VERSION 3.22)
project(ampbench VERSION 0.1.0 LANGUAGES C CXX)

option(AMPBENCH_CUDA "Build the CUDA backend where a toolkit is found" ON)
option(AMPBENCH_CPU_AVX2 "Let the CPU backend use AVX2, FMA and F16C on x86-64" ON)
option(AMPBENCH_TESTS "Build the tests and the simulated GPU" OFF)
option(AMPBENCH_FUZZ "Build the fuzzer in place of the tests, as tools/fuzz does" OFF)
option(AMPBENCH_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)
include(cmake/Embed.cmake)

add_subdirectory(harness)
add_subdirectory(reports)
add_subdirectory(tools/ampbench)
add_subdirectory(benchmarks)
if(AMPBENCH_HAS_CUDA)
  add_subdirectory(kernels)
  add_subdirectory(harness/backend/cuda)
endif()
add_subdirectory(tools/ampbench/version)  # Last, since it names all that was found.

include(cmake/Install.cmake)

if(AMPBENCH_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(AMPBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
