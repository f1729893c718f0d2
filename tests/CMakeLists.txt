find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(NVTX_INCLUDE_DIR)
  add_library(ampbench_nvtx_recorder MODULE harness/measure/nvtx_recorder/recorder.cpp)
  target_include_directories(ampbench_nvtx_recorder SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS harness/*_test.cpp reports/*_test.cpp tools/*_test.cpp)
add_executable(ampbench_tests ${sources})
# Optimising the test frameworks' templates would take far longer than it saves.
target_compile_options(ampbench_tests PRIVATE -O0)
target_link_libraries(ampbench_tests PRIVATE ampbench_program ampbench_nvidia_loader rapidcheck GTest::gtest_main)
add_subdirectory(fuzz)
gtest_discover_tests(ampbench_tests DISCOVERY_MODE PRE_TEST)
add_dependencies(ampbench_tests ampbench_cpu)

# For the library's tests. tests/examples builds examples/ by itself.
add_executable(own_code tools/library/own_code.cpp)
target_compile_options(own_code PRIVATE -O1)
target_link_libraries(own_code PRIVATE ampbench_shared)
add_executable(own_phases ${PROJECT_SOURCE_DIR}/examples/own_phases.cpp)  # So that the linter sees it.
target_link_libraries(own_phases PRIVATE ampbench_shared)

if(AMPBENCH_HAS_CUDA AND CUPTI_INCLUDE_DIR)
  add_subdirectory(simulated_gpu)
elseif(AMPBENCH_HAS_CUDA)
  message(WARNING "ampbench: the simulated GPU needs CUPTI's headers, so the CUDA backend goes untested")
endif()


