// What CUPTI calls the libraries' kernels. Each name is one that the real library holds, which
// test_simulated_names.py checks; which of its many a card would pick is a guess.
#pragma once

#include <library_types.h>

namespace ampbench::simulated {

const char* matmul_kernel(cudaDataType type, bool tf32);

enum class ConvolutionResult { y, x, w };
struct ConvolutionKind {
  ConvolutionResult result;
  cudaDataType type;
  bool tensor_cores, depthwise;
};
const char* convolution_kernel(const ConvolutionKind& kind);

enum class CudnnKernel {
  pooling,
  pooling_backward,
  norm_inference,
  norm,
  norm_backward,
  rnn,
  rnn_backward,
  ctc,
  attention
};
const char* name_of_kernel(CudnnKernel kernel);

}  // namespace ampbench::simulated
