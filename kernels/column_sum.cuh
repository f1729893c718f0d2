// The column sums behind the gradients of biases and of norms' weights.
#pragma once

#include "kernels/vector.cuh"

namespace ampbench::kernels {

// Sums term(row, column), a Floats<width>, down the rows. Lanes take neighbouring columns, so loads coalesce;
// warps and block rows take different rows. The block row's sums go to out[column].
template <unsigned width, class Out, class Term>
__device__ inline void sum_columns(unsigned rows, unsigned columns, Out* out, Term term) {
  constexpr unsigned kWarps = kThreads / kWarp;
  __shared__ float of_warp[kWarps][width][kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned column = (blockIdx.x * kWarp + lane) * width;
  Floats<width> sums{};
  if (column < columns) {
#pragma unroll 4
    for (unsigned row = blockIdx.y * kWarps + warp; row < rows; row += gridDim.y * kWarps) {
      const Floats<width> values = term(row, column);
#pragma unroll
      for (unsigned i = 0; i < width; ++i) sums.at[i] += values.at[i];
    }
  }
  __syncthreads();  // A slower warp may still be reading the last call's values.
#pragma unroll
  for (unsigned i = 0; i < width; ++i) of_warp[warp][i][lane] = sums.at[i];
  __syncthreads();
  if (warp >= width || column >= columns) return;
  float total = 0;
#pragma unroll
  for (unsigned other = 0; other < kWarps; ++other) total += of_warp[other][warp][lane];
  assign(out[column + warp], total);
}

}  // namespace ampbench::kernels
