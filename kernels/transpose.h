// Kernels that only move elements, as plain bits.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

// in[outer, first, second, inner] to out[outer, second, first, inner].
struct TransposeArgs {
  const void* in;
  void* out;
  unsigned outer, first, second, inner;
};

// Any grid. An element is 2, 4 or 16 bytes, and `inner` counts those.
Kernel<TransposeArgs> gather_transpose_kernel(unsigned element_bytes);

// For inner = 1: one block for each tile, and elements of 2 or 4 bytes.
constexpr unsigned kTransposeTile = 64;
Kernel<TransposeArgs> tile_transpose_kernel(unsigned element_bytes);

// out[row, column] = in[row, column + offset], as in CopyColumns. Any grid, and elements as for the gather.
struct CopyColumnsArgs {
  const void* in;
  const void* prefix;  // May be null.
  void* out;
  unsigned count, in_width, out_width;
  int offset;
};
Kernel<CopyColumnsArgs> copy_columns_kernel(unsigned element_bytes);

}  // namespace ampbench::kernels
