// Kernels that pair each element in the first half of a row, or of a head, with its twin in the second. Any
// grid will do; one thread for each vector of pairs is the fastest.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

struct SwiGluArgs {
  void* out;  // y, or in the backward dx.
  const void* x;
  const void* dy;
  unsigned pairs, half;
};
Kernel<SwiGluArgs> swiglu_kernel(DType type);
Kernel<SwiGluArgs> swiglu_backward_kernel(DType type);

// On [batch, steps, heads, 2 * half].
struct RotaryArgs {
  void* y;
  const void* x;
  const float* table;  // For each step, `half` cosines and then the sines.
  unsigned pairs, half, steps, heads, turned_heads;
};
Kernel<RotaryArgs> rotary_kernel(DType type);

}  // namespace ampbench::kernels
