// Squared error, and what the losses share. Cross-entropy is in softmax.h.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

// One block for each row.
struct SquaredErrorArgs {
  const float* x;
  const float* target;
  float* terms;
  unsigned width;
};
Kernel<SquaredErrorArgs> squared_error_kernel();

struct SquaredErrorBackwardArgs {
  const float* x;
  const float* target;
  const float* scale;  // May be null.
  float* dx;
  unsigned count;
  float weight;
};
Kernel<SquaredErrorBackwardArgs> squared_error_backward_kernel();

struct ScaleGradientArgs {
  const float* in;
  const float* scale;  // May be null.
  float* out;
  unsigned count;
  float weight;
};
Kernel<ScaleGradientArgs> scale_gradient_kernel();

// One block. total = weight * sum, or the square root of that.
struct TotalArgs {
  const float* terms;
  float* total;
  unsigned count;
  float weight;
  bool root;
};
Kernel<TotalArgs> total_kernel();

}  // namespace ampbench::kernels
