find_package(CLI11 2 REQUIRED)

# All but main() and the CUDA loader, so that the simulated build can link the same program.
ampbench_library(ampbench_program STATIC commands doctor runner)
target_link_libraries(ampbench_program PUBLIC ampbench_reports ampbench_json ampbench_loader ampbench_version
                      ampbench_trace_readers)
target_compile_definitions(ampbench_program PUBLIC AMPBENCH_VERSION="${PROJECT_VERSION}")

# The only file that includes CLI11, which is slow to compile. Not at -O0: the linker would take its copies of
# std::string's functions for the whole program.
add_library(ampbench_main OBJECT main.cpp)
target_compile_options(ampbench_main PRIVATE -O1)
target_link_libraries(ampbench_main PUBLIC ampbench_program PRIVATE CLI11::CLI11)

add_executable(ampbench)
target_link_libraries(ampbench PRIVATE ampbench_main ampbench_nvidia_loader)
add_dependencies(ampbench ampbench_cpu)

# The forecast's model by itself, for tools/fit-forecast and tools/check-floors. It is not installed.
add_executable(ampbench-model model/main.cpp)
target_compile_options(ampbench-model PRIVATE -O1)
target_link_libraries(ampbench-model PRIVATE ampbench_json ampbench_nvidia_loader)
