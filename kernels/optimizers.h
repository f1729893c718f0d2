// The optimizers' kernels, which take a block for each chunk of a list of tensors.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

struct PassArgs {
  const Chunk* chunks;
  float scalar;
};
Kernel<PassArgs> pass_kernel(PassKind kind);

struct CountStepArgs {
  int* counter;
  const int* overflowed;  // May be null.
};
Kernel<CountStepArgs> count_step_kernel();

// A chunk's lists are the weights, the gradients, and the optimizer's state. `scale` and `overflowed` may be
// null.
struct FusedSgdArgs {
  const Chunk* chunks;
  const float* scale;
  const int* overflowed;
  SgdSettings settings;
};
Kernel<FusedSgdArgs> fused_sgd_kernel(bool with_momentum);

struct FusedAdamArgs {
  const Chunk* chunks;
  const float* scale;
  const int* overflowed;
  const int* step;
  AdamSettings settings;
};
Kernel<FusedAdamArgs> fused_adam_kernel();

}  // namespace ampbench::kernels
