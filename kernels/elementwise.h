// Casts, sums, activations, dropout and random fills.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

// Any grid will do; one thread for each vector is the fastest.
struct MapArgs {
  void* out;
  const void* a;
  const void* b;
  unsigned count;
};
Kernel<MapArgs> cast_kernel(DType from, DType to);
Kernel<MapArgs> add_kernel(DType a, DType b);
Kernel<MapArgs> activation_kernel(ActivationKind kind, DType type);
Kernel<MapArgs> activation_backward_kernel(ActivationKind kind, DType type);  // a = x, b = dy

struct DropoutArgs {
  void* y;
  const void* x;
  const unsigned* step;
  unsigned count, key;
  float probability;
};
Kernel<DropoutArgs> dropout_kernel(DType type);

// `out` is stored as [outer, second, first, inner] and numbered as [outer, first, second, inner].
struct UniformArgs {
  void* out;
  unsigned count, first, second, inner, key;
  float low, high;
};
Kernel<UniformArgs> uniform_kernel(DType type);

}  // namespace ampbench::kernels
