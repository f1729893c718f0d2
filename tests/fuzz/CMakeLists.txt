add_library(ampbench_fuzz_targets OBJECT targets.cpp)
target_link_libraries(ampbench_fuzz_targets PUBLIC ampbench_json ampbench_trace_readers)
target_compile_options(ampbench_fuzz_targets PRIVATE -O0)

if(AMPBENCH_FUZZ)
  # RapidJSON 1.1 adds to a null pointer when its stack is empty, and never uses the sum.
  target_compile_options(ampbench_trace_readers PRIVATE -fno-sanitize=pointer-overflow)
  add_executable(ampbench_fuzzer fuzzer.cpp)
  target_link_libraries(ampbench_fuzzer PRIVATE ampbench_fuzz_targets ampbench_nvidia_loader)
  target_link_options(ampbench_fuzzer PRIVATE -fsanitize=fuzzer)
else()
  target_sources(ampbench_fuzz_targets PRIVATE fuzzer.cpp)  # So that it is compiled and linted.
  target_sources(ampbench_tests PRIVATE found_test.cpp)
  target_compile_definitions(ampbench_tests PRIVATE AMPBENCH_FUZZ_FOUND="${CMAKE_CURRENT_SOURCE_DIR}/found")
  target_link_libraries(ampbench_tests PRIVATE ampbench_fuzz_targets)
endif()

add_executable(classify_kernels ${PROJECT_SOURCE_DIR}/tests/harness/timeline/classify_kernels.cpp)
target_link_libraries(classify_kernels PRIVATE ampbench_timeline)
