// Attention's softmax, and cross-entropy.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

// One warp for each row of [rows / matrix_rows, matrix_rows, keys].
struct SoftmaxArgs {
  void* out;
  const void* in;  // x, or in the backward y.
  const void* dy;
  unsigned rows, matrix_rows, keys;
  bool causal;
  unsigned group;  // As in ScoreMask.
};
Kernel<SoftmaxArgs> softmax_kernel(DType type);
Kernel<SoftmaxArgs> softmax_backward_kernel(DType type);

// One block for each row of [rows, classes].
struct CrossEntropyArgs {
  const void* logits;
  const int* labels;
  float* log_sums;
  float* terms;
  void* dlogits;
  const float* scale;  // May be null.
  unsigned classes;
  float weight;
};
Kernel<CrossEntropyArgs> cross_entropy_kernel(DType type);
Kernel<CrossEntropyArgs> cross_entropy_backward_kernel(DType type);

}  // namespace ampbench::kernels
