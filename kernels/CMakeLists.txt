file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(ampbench_kernels OBJECT ${sources})
set_target_properties(ampbench_kernels PROPERTIES CUDA_STANDARD 17 CUDA_STANDARD_REQUIRED ON)
target_compile_options(ampbench_kernels PRIVATE -Wno-deprecated-gpu-targets -Xcompiler=-Werror=switch
                       $<$<BOOL:${AMPBENCH_WERROR}>:--Werror=all-warnings>)

# Not where Maxwell and Pascal may be among the targets: there ptxas spills 16 bytes in one optimizer kernel.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  target_compile_options(ampbench_kernels PRIVATE -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
endif()

# Kept for tests/kernels, which reads what the compiler made.
if(AMPBENCH_TESTS)
  target_compile_options(ampbench_kernels PRIVATE --keep --keep-dir=${CMAKE_CURRENT_BINARY_DIR})
endif()

# A cubin also runs on later cards of its major version. Each line costs one pass of the compiler's front
# end, so one virtual architecture serves several real ones.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(after_ada "")
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 11.8)
    string(APPEND after_ada ,sm_90)
  endif()
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    string(APPEND after_ada ,sm_100,sm_120)
  endif()
  if(CUDAToolkit_VERSION VERSION_LESS 13)
    set(before_ampere "compute_50,code=[sm_50,sm_60,sm_70,sm_75]")
  else()
    set(before_ampere "compute_75,code=sm_75")
  endif()
  target_compile_options(ampbench_kernels PRIVATE --threads=2 "--generate-code=arch=${before_ampere}")
  set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS
               "--generate-code=arch=compute_80,code=[sm_80${after_ada},compute_80]")
  # The instruction that rounds to FP8 is not in compute_80.
  if(after_ada)
    set_property(SOURCE fp8.cu PROPERTY COMPILE_OPTIONS "--generate-code=arch=compute_80,code=sm_80"
                 "--generate-code=arch=compute_89,code=[sm_89${after_ada},compute_89]")
  endif()
  if(CUDAToolkit_VERSION VERSION_LESS 12)
    target_compile_options(ampbench_kernels PRIVATE "--generate-code=arch=compute_35,code=[sm_35,sm_37]")
  endif()
endif()
