// Layer norm, and RMS norm, which is the same without a mean or a bias.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

// One warp for each row.
struct LayerNormArgs {
  const float* x;
  const float* weight;
  const float* bias;
  float* y;
  float* statistics;
  unsigned rows, width;
  float eps;
};
Kernel<LayerNormArgs> layer_norm_kernel();

struct LayerNormBackwardArgs {
  const float* x;
  const float* weight;
  const float* statistics;
  const float* dy;
  float* dx;
  float* weight_partials;  // [gridDim.y, width] each, for finish_sum.
  float* bias_partials;
  unsigned rows, width;
};
Kernel<LayerNormBackwardArgs> layer_norm_backward_kernel();              // One warp for each row.
Kernel<LayerNormBackwardArgs> layer_norm_partials_kernel(bool vectors);  // The grid of column_sum.

// The same grids.
struct RmsNormArgs {
  const float* x;
  const float* weight;
  float* inverses;
  float* out;  // y, or in the backward dx.
  const float* dy;
  float* weight_partials;
  unsigned rows, width;
  float eps;
};
Kernel<RmsNormArgs> rms_norm_kernel();
Kernel<RmsNormArgs> rms_norm_backward_kernel();
Kernel<RmsNormArgs> rms_norm_partials_kernel(bool vectors);

}  // namespace ampbench::kernels
