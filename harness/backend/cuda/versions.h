// Whatever is spelt differently in CUDA 11, 12 and 13, or in cuDNN 8 and 9. tools/check-old-toolkits compiles
// the older branches.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <array>
#include <optional>
#include <string>

#if __has_include(<cudnn_version.h>)
#include <cudnn.h>
#endif

namespace ampbench::cuda {

constexpr int kCudaMajor = CUDART_VERSION / 1000;
constexpr int kOldestDriver = kCudaMajor >= 13 ? 580 : (kCudaMajor == 12 ? 525 : 450);

inline std::string blas_status_name(cublasStatus_t status) {
#if CUBLAS_VER_MAJOR >= 12
  return cublasGetStatusName(status);
#else
  // That function came partway through 11.4, and the library that is loaded may be older than these headers.
  return "cublasStatus_t " + std::to_string(status);
#endif
}

struct Fp8Names {
  cudaDataType e4m3, e5m2;
  cublasLtMatmulDescAttributes_t a_scale, b_scale, fast_accumulation;
};
#if CUDART_VERSION >= 11080
constexpr std::optional<Fp8Names> kFp8{{CUDA_R_8F_E4M3, CUDA_R_8F_E5M2, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
                                        CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
                                        CUBLASLT_MATMUL_DESC_FAST_ACCUM}};
#else
constexpr std::optional<Fp8Names> kFp8;
#endif

#ifdef CUDNN_MAJOR

#if CUDNN_MAJOR >= 9

// Each kind of failure has a range of codes.
inline bool is_refusal(cudnnStatus_t status) {
  return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED;
}

inline bool is_allocation_failure(cudnnStatus_t status) {
  return status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
         status == CUDNN_STATUS_ALLOC_FAILED;
}

inline std::string last_cudnn_error() {
  std::array<char, 400> detail{};
  cudnnGetLastErrorString(detail.data(), detail.size());
  return detail.data();
}

inline cudnnStatus_t set_ctc_descriptor(cudnnCTCLossDescriptor_t ctc, int longest_label) {
  return cudnnSetCTCLossDescriptor_v9(ctc, CUDNN_DATA_FLOAT, CUDNN_LOSS_NORMALIZATION_SOFTMAX,
                                      CUDNN_CTC_ZERO_OOB_GRADIENTS, longest_label);
}

#else

inline bool is_refusal(cudnnStatus_t status) {
  return status == CUDNN_STATUS_NOT_SUPPORTED || status == CUDNN_STATUS_ARCH_MISMATCH;
}

inline bool is_allocation_failure(cudnnStatus_t status) { return status == CUDNN_STATUS_ALLOC_FAILED; }

inline std::string last_cudnn_error() { return ""; }

inline cudnnStatus_t set_ctc_descriptor(cudnnCTCLossDescriptor_t ctc, int longest_label) {
  return cudnnSetCTCLossDescriptor_v8(ctc, CUDNN_DATA_FLOAT, CUDNN_LOSS_NORMALIZATION_SOFTMAX,
                                      CUDNN_NOT_PROPAGATE_NAN, longest_label);
}

#endif

// For planning from a GPU's description, with no GPU.
struct DevicelessNames {
  cudnnBackendDescriptorType_t descriptor;
  cudnnBackendAttributeName_t handle, json, in_heuristic, in_plan;
};

#if CUDNN_VERSION >= 90800
constexpr std::optional<DevicelessNames> kDeviceless{
    {CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, CUDNN_ATTR_DEVICEPROP_HANDLE,
     CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP,
     CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP}};
#else
constexpr std::optional<DevicelessNames> kDeviceless;
#endif

#endif

}  // namespace ampbench::cuda
