# Neither has main() or the CUDA loader, so that the simulated build can link the same program and library.
ampbench_library(ampbench_runner STATIC runner)
target_link_libraries(ampbench_runner PUBLIC ampbench_reports ampbench_json ampbench_flags ampbench_loader
                      ampbench_version ampbench_trace_readers)
target_compile_definitions(ampbench_runner PUBLIC AMPBENCH_VERSION="${PROJECT_VERSION}")
ampbench_library(ampbench_program STATIC commands doctor)
target_link_libraries(ampbench_program PUBLIC ampbench_runner)

add_library(ampbench_main OBJECT main.cpp)
target_compile_options(ampbench_main PRIVATE -O1)
target_link_libraries(ampbench_main PUBLIC ampbench_program)

add_executable(ampbench)
target_link_libraries(ampbench PRIVATE ampbench_main ampbench_nvidia_loader)
add_dependencies(ampbench ampbench_cpu)

# The harness as a library, for users' own code. It finds the backends beside it, as the program does.
ampbench_library(ampbench_library_main OBJECT library)
target_link_libraries(ampbench_library_main PUBLIC ampbench_runner)
add_library(ampbench_shared SHARED)
target_link_libraries(ampbench_shared PRIVATE ampbench_library_main ampbench_own_code ampbench_nvidia_loader)
target_link_options(ampbench_shared PRIVATE LINKER:--no-undefined)
target_include_directories(ampbench_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>
                           $<INSTALL_INTERFACE:include>)
target_compile_features(ampbench_shared INTERFACE cxx_std_17)
set_target_properties(ampbench_shared PROPERTIES OUTPUT_NAME ampbench EXPORT_NAME ampbench
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(ampbench_shared ampbench_cpu)

# The forecast's model by itself, for tools/fit-forecast and tools/check-floors. It is not installed.
add_executable(ampbench-model model/main.cpp)
target_compile_options(ampbench-model PRIVATE -O1)
target_link_libraries(ampbench-model PRIVATE ampbench_json ampbench_nvidia_loader)
