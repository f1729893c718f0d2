// Sums and maxima across a warp or a block.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

struct Plus {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Larger {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Combine = Plus>
__device__ inline float warp_reduce(float value, Combine combine = {}) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(0xffffffffU, value, distance));
  }
  return value;
}

// Every thread of the block must call it, and every thread gets the result.
template <class Combine = Plus>
__device__ inline float block_reduce(float value, Combine combine = {}) {
  __shared__ float of_warp[kThreads / kWarp];
  value = warp_reduce(value, combine);
  __syncthreads();  // A slower warp may still be reading the last call's values.
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
  __syncthreads();
  value = of_warp[0];
#pragma unroll
  for (unsigned warp = 1; warp < kThreads / kWarp; ++warp) value = combine(value, of_warp[warp]);
  return value;
}

}  // namespace ampbench::kernels
