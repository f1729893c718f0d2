// What cuBLASLt's opaque descriptors hold here. The defaults are cublasLt.h's.
#pragma once

#include <cublasLt.h>

#include <array>

#include "tests/simulated_gpu/doubles/product.h"

namespace ampbench::simulated {

struct LtLayout : cublasLtMatrixLayoutOpaque_t {
  Matrix matrix;
};

struct LtMatmul : cublasLtMatmulDescOpaque_t {
  cublasComputeType_t compute;
  cudaDataType scale_type;
  std::int32_t op_a = CUBLAS_OP_N, op_b = CUBLAS_OP_N;
  std::uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void* bias = nullptr;
  Fp8Options fp8;
};

struct LtPreference : cublasLtMatmulPreferenceOpaque_t {
  std::uint64_t workspace_bytes = 0;
  std::array<std::uint32_t, 4> alignments{256, 256, 256, 256};  // Of A, B, C and D.
};

}  // namespace ampbench::simulated
