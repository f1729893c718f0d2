// What FP8 adds to a matmul: a pass for the largest magnitude, and a pass that scales and rounds. Both read
// FP32 or BF16.
#pragma once

#include "kernels/elementwise.h"

namespace ampbench::kernels {

// Any grid. Each block ends with one atomic, so a few blocks for each SM are the fastest.
struct AmaxArgs {
  const void* x;
  float* largest;  // Zero before the launch.
  unsigned count;
};
Kernel<AmaxArgs> amax_kernel(DType from);

// One block for each tile of x[rows, columns]. The outputs are aligned to 16 bytes and padded to multiples of
// 16, and one may be null.
constexpr unsigned kQuantizeTile = 64;
struct QuantizeArgs {
  const void* x;
  const float* largest;
  unsigned char* plain;
  unsigned char* transposed;
  float* scale;
  unsigned rows, columns, padded_rows, padded_columns;
};
Kernel<QuantizeArgs> quantize_kernel(DType from, DType to);

// For a contiguous tensor.
Kernel<UniformArgs> uniform_fp8_kernel(DType type);

}  // namespace ampbench::kernels
