// A linear layer's three matmuls in FP8, by the dynamic, per-tensor recipe of torchao: E4M3 for activations
// and weights, E5M2 for gradients, and fast accumulation only in forward.
#pragma once

#include "harness/backend/op.h"

namespace ampbench::layers {

struct Fp8Matrix {
  Tensor values, scale;
};

// FP8 multiplies only along rows, so backward needs the transposes.
struct Fp8Copies {
  Fp8Matrix plain, transposed;
};

struct WantedCopies {
  bool plain = true, transposed = true;
};

// Each adds its operations to `ops`.
Fp8Copies quantize(std::vector<Op>& ops, const Tensor& matrix, DType type, WantedCopies wanted);
void fp8_output(std::vector<Op>& ops, const Fp8Copies& x, const Fp8Copies& weight, const Tensor& bias,
                const Tensor& y);
void fp8_input_gradient(std::vector<Op>& ops, const Fp8Copies& dy, const Fp8Copies& weight, const Tensor& dx);
void fp8_weight_gradient(std::vector<Op>& ops, const Fp8Copies& dy, const Fp8Copies& x,
                         const Tensor& dweight);

}  // namespace ampbench::layers
