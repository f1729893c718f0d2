// Elements of device memory by NVIDIA's type codes. The conversions are the toolkit's, not the harness's.
#pragma once

#include <library_types.h>

#include <cstddef>

namespace ampbench::simulated {

inline bool is_fp8(cudaDataType type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

// CUDA_R_32F, CUDA_R_16F or CUDA_R_16BF. FP8 is only loaded.
std::size_t element_bytes(cudaDataType type);
float load(cudaDataType type, const void* start, std::size_t index);
void store(cudaDataType type, void* start, std::size_t index, float value);

// Whether the card would use TF32 where a call allows it.
bool tf32_available();
float rounded_to_tf32(float value);

}  // namespace ampbench::simulated
