set(AMPBENCH_BENCHMARKS gemm conv rnn attention norm cast scaler optimizer launch step CACHE INTERNAL "")

ampbench_library(ampbench_benchmarks OBJECT programs support)
target_link_libraries(ampbench_benchmarks PUBLIC ampbench_reports ampbench_flags ampbench_loader benchmark::benchmark)
if(benchmark_VERSION VERSION_GREATER_EQUAL 1.8)
  target_compile_definitions(ampbench_benchmarks PRIVATE AMPBENCH_MIN_TIME_HAS_UNIT)
endif()

# One program that goes by the name it is called by, since ten would each link the whole harness.
function(ampbench_benchmark_program target suffix)
  add_executable(${target})
  target_link_libraries(${target} PRIVATE ampbench_benchmarks ${ARGN})
  add_dependencies(${target} ampbench_cpu)
  foreach(name IN LISTS AMPBENCH_BENCHMARKS)
    add_custom_command(TARGET ${target} POST_BUILD
                       COMMAND ln -sf ${target} $<TARGET_FILE_DIR:${target}>/bench_${name}${suffix})
  endforeach()
endfunction()
ampbench_benchmark_program(ampbench_bench "" ampbench_nvidia_loader)
