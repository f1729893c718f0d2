ampbench_library(ampbench_core STATIC core)
target_link_libraries(ampbench_core PUBLIC fmt::fmt PRIVATE ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(ampbench_core SYSTEM PRIVATE ${UTF8PROC_INCLUDE_DIR})

add_subdirectory(timeline/readers)

ampbench_library(ampbench_results STATIC results)
target_link_libraries(ampbench_results PUBLIC ampbench_core)

ampbench_library(ampbench_flags STATIC flags)
target_link_libraries(ampbench_flags PUBLIC ampbench_results PRIVATE CLI11::CLI11)
# CLI11 is slow to compile, and the axes change far more often than the parser.
set_source_files_properties(flags/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

ampbench_library(ampbench_backend STATIC backend backend/reference backend/check)
target_link_libraries(ampbench_backend PUBLIC ampbench_core Threads::Threads ${CMAKE_DL_LIBS})

# The second stands apart because the simulated build defines cuda_loader.h's functions itself.
ampbench_library(ampbench_loader STATIC backend/loader)
target_link_libraries(ampbench_loader PUBLIC ampbench_backend ${CMAKE_DL_LIBS})
ampbench_library(ampbench_nvidia_loader OBJECT backend/loader/nvidia)
target_link_libraries(ampbench_nvidia_loader PUBLIC ampbench_loader)

# As a header-only library, so that an installed program needs no copy of it.
set(workloads linear mlp gru-lm deepspeech2 resnet50 mobilenet-v2 gpt2 llama vit)
list(TRANSFORM workloads REPLACE ".+" "${PROJECT_SOURCE_DIR}/benchmarks/workloads/\\0.toml")
ampbench_embed(training/workload/builtin.cpp.in builtin_workloads.cpp ${workloads})
ampbench_library(ampbench_workload STATIC training/workload)
target_sources(ampbench_workload PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/builtin_workloads.cpp)
target_include_directories(ampbench_workload SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_link_libraries(ampbench_workload PUBLIC ampbench_core)

ampbench_library(ampbench_training STATIC training training/layers training/network)
target_link_libraries(ampbench_training PUBLIC ampbench_backend ampbench_workload)

ampbench_library(ampbench_timeline STATIC timeline)
target_link_libraries(ampbench_timeline PUBLIC ampbench_core)
target_compile_options(ampbench_timeline PRIVATE $<$<CONFIG:Release>:-O2>)  # A trace has millions of events.

ampbench_library(ampbench_measure STATIC measure)
target_link_libraries(ampbench_measure PUBLIC ampbench_results ampbench_backend ${CMAKE_DL_LIBS})
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NVTX_INCLUDE_DIR)
  target_include_directories(ampbench_measure SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
  target_compile_definitions(ampbench_measure PRIVATE AMPBENCH_HAS_NVTX)
else()
  message(STATUS "ampbench: no NVTX headers, so steps are not marked")
endif()

ampbench_library(ampbench_engine STATIC subjects/engine)
target_link_libraries(ampbench_engine PUBLIC ampbench_measure ampbench_training ampbench_timeline)

add_subdirectory(subjects/pytorch)

# Objects, since nothing of ours calls what it exports.
ampbench_library(ampbench_own_code OBJECT subjects/library)
target_link_libraries(ampbench_own_code PUBLIC ampbench_engine)

ampbench_library(ampbench_checkpoint STATIC checkpoint)
target_link_libraries(ampbench_checkpoint PUBLIC ampbench_core PRIVATE nlohmann_json::nlohmann_json)

ampbench_library(ampbench_accuracy STATIC accuracy)
target_link_libraries(ampbench_accuracy PUBLIC ampbench_engine ampbench_pytorch ampbench_checkpoint)
target_compile_options(ampbench_accuracy PRIVATE $<$<CONFIG:Release>:-O2>)  # It visits every activation.

file(GLOB descriptions CONFIGURE_DEPENDS catalogue/cudnn/*.json)
ampbench_embed(catalogue/descriptions.cpp.in cudnn_descriptions.cpp ${descriptions})
ampbench_library(ampbench_catalogue STATIC catalogue catalogue/forecast catalogue/steps)
target_include_directories(ampbench_catalogue SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
target_sources(ampbench_catalogue PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cudnn_descriptions.cpp)
target_link_libraries(ampbench_catalogue PUBLIC ampbench_engine)

ampbench_library(ampbench_findings STATIC findings)
target_link_libraries(ampbench_findings PUBLIC ampbench_catalogue)

ampbench_library(ampbench_cpu MODULE backend/cpu)
target_include_directories(ampbench_cpu SYSTEM PRIVATE ${ONEDNN_INCLUDE_DIR})
target_link_libraries(ampbench_cpu PRIVATE ampbench_backend OpenMP::OpenMP_CXX ${ONEDNN_LIBRARY})
target_link_options(ampbench_cpu PRIVATE LINKER:--no-undefined)
# Without the last two, no loop with a square root or a comparison vectorises. Neither changes a result.
target_compile_options(ampbench_cpu PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno -fno-trapping-math)
if(AMPBENCH_CPU_AVX2 AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(ampbench_cpu PRIVATE -mavx2 -mfma -mf16c)
  target_compile_definitions(ampbench_loader PRIVATE AMPBENCH_CPU_NEEDS_AVX2)
endif()
