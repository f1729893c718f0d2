# A second build of the CUDA backend and its kernels, by the host compiler, over doubles of NVIDIA's libraries.
find_package(Boost 1.71 REQUIRED CONFIG COMPONENTS context)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(launch)
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})

set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
add_link_options(${sanitizers} --coverage)
function(sanitize target)
  target_compile_options(${target} PRIVATE ${sanitizers} -g1 -fno-omit-frame-pointer ${ARGN})
endfunction()

# Counts from an older build would not match the new objects.
function(measure_coverage target)
  target_compile_options(${target} PRIVATE --coverage)
  add_custom_command(TARGET ${target} PRE_LINK COMMAND find CMakeFiles/${target}.dir -name *.gcda -delete VERBATIM)
endfunction()

ampbench_library(ampbench_simt OBJECT simt)
target_link_libraries(ampbench_simt PRIVATE Boost::context)
target_compile_options(ampbench_simt PRIVATE -O2 -ftls-model=initial-exec)

# A shared library of their own: see simt/shared_memory.cpp.
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cu checks/*.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(ampbench_simulated_kernels SHARED ${kernels})
target_link_libraries(ampbench_simulated_kernels PRIVATE ampbench_simt)
target_link_options(ampbench_simulated_kernels PRIVATE LINKER:-Bsymbolic)
set_target_properties(ampbench_simt ampbench_simulated_kernels PROPERTIES CXX_VISIBILITY_PRESET default)
sanitize(ampbench_simulated_kernels -O1 -include ${CMAKE_CURRENT_SOURCE_DIR}/simt/shim.h -fno-strict-aliasing
         -fno-semantic-interposition -ftls-model=initial-exec -Wno-unknown-pragmas)
measure_coverage(ampbench_simulated_kernels)

add_library(ampbench_simulated_nvml SHARED nvml/nvml.cpp)
set_target_properties(ampbench_simulated_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)

# Under the name that the backend opens, as cupti_file_names() gives it.
add_library(ampbench_simulated_cupti SHARED cupti/cupti.cpp)
target_include_directories(ampbench_simulated_cupti SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
string(REPLACE 11 11.8 cupti_version ${CUDAToolkit_VERSION_MAJOR})
set_target_properties(ampbench_simulated_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${cupti_version}
                                                          CXX_VISIBILITY_PRESET default)

# Hidden, like all our symbols, so that a real NVIDIA library in the process keeps to its own runtime.
ampbench_library(ampbench_doubles OBJECT doubles)
target_link_libraries(ampbench_doubles PUBLIC ampbench_core ampbench_simulated_kernels ampbench_simulated_nvml
                                              ampbench_simulated_cupti)
sanitize(ampbench_doubles -fopenmp-simd)

set(backend ${PROJECT_SOURCE_DIR}/harness/backend/cuda)
ampbench_library(ampbench_simulated_cuda STATIC ${backend} ${backend}/cupti)
target_include_directories(ampbench_simulated_cuda SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
target_link_libraries(ampbench_simulated_cuda PUBLIC ampbench_backend ampbench_simulated_kernels ${CMAKE_DL_LIBS})
sanitize(ampbench_simulated_cuda)
measure_coverage(ampbench_simulated_cuda)

file(GLOB checks CONFIGURE_DEPENDS checks/*.cpp)
add_executable(ampbench_simulated_tests ${checks})
target_link_libraries(ampbench_simulated_tests PRIVATE ampbench_doubles ampbench_simulated_cuda ampbench_training
                                                       GTest::gtest_main)
target_compile_options(ampbench_simulated_tests PRIVATE -O0 -fsanitize=address)
gtest_discover_tests(ampbench_simulated_tests DISCOVERY_MODE PRE_TEST)

ampbench_library(ampbench_simulated_loader OBJECT program)
target_link_libraries(ampbench_simulated_loader PRIVATE ampbench_backend)
add_executable(ampbench_simulated)
target_link_libraries(ampbench_simulated PRIVATE ampbench_main ampbench_simulated_loader ampbench_doubles
                                                 ampbench_simulated_cuda)
add_dependencies(ampbench_simulated ampbench_cpu)

function(add_folder target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
endfunction()

# The doubles leave planning to the real cuDNN, which can plan with no device from 9.8 on.
if(AMPBENCH_HAS_CUDNN AND CUDNN_VERSION VERSION_GREATER_EQUAL 9.8)
  add_folder(ampbench_simulated_cuda ${backend}/cudnn)
  add_folder(ampbench_simulated_tests cudnn/checks)
  target_compile_definitions(ampbench_simulated_tests PRIVATE AMPBENCH_HAS_CUDNN)
  target_link_libraries(ampbench_simulated_cuda PUBLIC CUDNN::cudnn)
  # Not sanitized, for speed: they check each range before they touch it.
  ampbench_library(ampbench_cudnn_doubles OBJECT cudnn)
  target_link_libraries(ampbench_cudnn_doubles PUBLIC ampbench_core CUDNN::cudnn)
  target_link_libraries(ampbench_simulated_tests PRIVATE ampbench_cudnn_doubles)
  target_link_libraries(ampbench_simulated PRIVATE ampbench_cudnn_doubles)
  # The shipped object, since the frontend is too slow to compile twice.
  target_sources(ampbench_simulated_cuda PRIVATE $<TARGET_OBJECTS:ampbench_attention>)
  get_target_property(attention_source ampbench_attention SOURCES)
  if(attention_source MATCHES "attention_graph")
    add_subdirectory(driver)
    add_subdirectory(host_cost)
    target_link_libraries(ampbench_simulated_cuda PUBLIC ampbench_simulated_driver)
    target_compile_definitions(ampbench_simulated_tests PRIVATE AMPBENCH_HAS_FRONTEND)
  endif()
else()
  target_sources(ampbench_simulated_cuda PRIVATE ${backend}/no_cudnn/no_cudnn.cpp)
endif()

# Objects come before archives on the link line, so these take the place of the plain libraries.
foreach(library ampbench_core ampbench_backend ampbench_training ampbench_measure ampbench_engine)
  get_target_property(sources ${library} SOURCES)
  add_library(${library}_sanitized OBJECT ${sources})
  target_include_directories(${library}_sanitized SYSTEM PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${library}_sanitized PRIVATE $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>)
  sanitize(${library}_sanitized -O0)
  target_link_libraries(ampbench_simulated PRIVATE ${library}_sanitized)
endforeach()

# The benchmark programs on the same GPU, as bench_gemm_simulated and so on.
get_target_property(simulated_parts ampbench_simulated LINK_LIBRARIES)
list(REMOVE_ITEM simulated_parts ampbench_main)
ampbench_benchmark_program(ampbench_bench_simulated _simulated ${simulated_parts})

# The library's CUDA example too, and a program that misuses the GPU.
set(example ${PROJECT_SOURCE_DIR}/examples/own_kernel.cu)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example})
file(READ ${example} source)
string(REGEX REPLACE "([a-z0-9_]+)<<<([^>]*)>>>" "ampbench::simulated::chevrons(\\1, \\2)" source "${source}")
file(CONFIGURE OUTPUT own_kernel.cpp CONTENT "#include \"tests/simulated_gpu/simt/shim.h\"\n#include \"chevrons.h\"\n@source@" @ONLY)
add_executable(own_kernel_simulated ${CMAKE_CURRENT_BINARY_DIR}/own_kernel.cpp)
add_executable(own_faults_simulated own_faults/main.cpp)
foreach(program own_kernel_simulated own_faults_simulated)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/harness/include)
  target_link_libraries(${program} PRIVATE ampbench_library_main ampbench_own_code ${simulated_parts})
  sanitize(${program} -O1)
endforeach()
