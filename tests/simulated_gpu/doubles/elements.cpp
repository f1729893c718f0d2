#include "tests/simulated_gpu/doubles/elements.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <bit>
#include <cmath>

#include "harness/core/files.h"
#include "tests/simulated_gpu/doubles/device.h"

namespace ampbench::simulated {

std::size_t element_bytes(cudaDataType type) {
  if (is_fp8(type)) return 1;
  require_simulated(type == CUDA_R_32F || type == CUDA_R_16F || type == CUDA_R_16BF, "this data type");
  return type == CUDA_R_32F ? 4 : 2;
}

float load(cudaDataType type, const void* start, std::size_t index) {
  if (type == CUDA_R_16F) return __half2float(static_cast<const __half*>(start)[index]);
  if (type == CUDA_R_16BF) return __bfloat162float(static_cast<const __nv_bfloat16*>(start)[index]);
  if (type == CUDA_R_8F_E4M3) return static_cast<float>(static_cast<const __nv_fp8_e4m3*>(start)[index]);
  if (type == CUDA_R_8F_E5M2) return static_cast<float>(static_cast<const __nv_fp8_e5m2*>(start)[index]);
  return static_cast<const float*>(start)[index];
}

void store(cudaDataType type, void* start, std::size_t index, float value) {
  if (type == CUDA_R_16F) {
    static_cast<__half*>(start)[index] = __float2half_rn(value);
  } else if (type == CUDA_R_16BF) {
    static_cast<__nv_bfloat16*>(start)[index] = __float2bfloat16_rn(value);
  } else {
    static_cast<float*>(start)[index] = value;
  }
}

// cuBLAS, "Tensor Core Usage": the variable overrides whatever a call asks for.
bool tf32_available() { return card().capability >= 80 && environment("NVIDIA_TF32_OVERRIDE") != "0"; }

// PTX, cvt.rna.tf32.f32: ten bits of fraction, ties away from zero.
float rounded_to_tf32(float value) {
  if (!std::isfinite(value)) return value;
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(value) + 0x1000U) & ~0x1fffU);
}

}  // namespace ampbench::simulated
