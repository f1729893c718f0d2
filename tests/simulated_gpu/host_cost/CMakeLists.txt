# Built as the program is, with no sanitizer and no doubles but the driver's.
add_executable(bench_host_cost main.cpp idle_card.cpp ${backend}/status.cpp ${backend}/cudnn/descriptors.cpp
                               ${backend}/cudnn/convolution_engines.cpp)
set_target_properties(bench_host_cost PROPERTIES LINK_OPTIONS "")
target_compile_options(bench_host_cost PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(bench_host_cost PRIVATE ampbench_program ampbench_nvidia_loader ampbench_simulated_driver
                                              CUDNN::cudnn CUDA::cudart CUDA::cublas)
target_compile_definitions(bench_host_cost PRIVATE
  AMPBENCH_H100_DESCRIPTION="${PROJECT_SOURCE_DIR}/harness/catalogue/cudnn/H100-SXM5.specification.json")
add_dependencies(bench_host_cost ampbench_cpu)
