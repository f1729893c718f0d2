// The lookup of tokens in a table, and its gradient.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

// One warp for each token. `table` is read by the lookup and added to by its backward.
struct EmbeddingArgs {
  const int* tokens;
  float* table;
  float* rows;
  unsigned count, width;
};
Kernel<EmbeddingArgs> embedding_kernel();
Kernel<EmbeddingArgs> embedding_backward_kernel();

}  // namespace ampbench::kernels
