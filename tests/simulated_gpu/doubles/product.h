// The matrix product behind both cuBLAS and cuBLASLt: d = alpha * op(a) op(b) + beta * c + bias.
#pragma once

#include <cublas_v2.h>

#include <cstdint>

namespace ampbench::simulated {

// Column-major, as stored: before any transpose.
struct Matrix {
  cudaDataType type;
  std::int64_t rows, columns, leading;
  std::int32_t batch = 1;
  std::int64_t stride = 0;
  const void* data = nullptr;
};

struct Fp8Options {
  const void* a_scale = nullptr;  // Floats on the device, read when the product runs. Null is 1.
  const void* b_scale = nullptr;
  std::int8_t fast_accumulation = 0;
};

struct Product {
  cublasComputeType_t compute;
  cublasOperation_t op_a, op_b;
  Matrix a, b, c, d;
  const void* bias = nullptr;  // One element for each row of d, in its type.
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  Fp8Options fp8;
};

// The rules that need no addresses. Both throw Refusal<cublasStatus_t>.
void require_valid(const Product& product);
// Reads alpha and beta now, as the host pointer mode does.
void enqueue_product(cudaStream_t stream, const Product& product, const void* alpha, const void* beta);

bool rounds_to_tf32(const Product& product);

}  // namespace ampbench::simulated
