// The matmul of linear layers and of unfused attention. FP8's is in fp8.h.
#pragma once

#include "harness/backend/ops/operands.h"
#include "harness/core/precision.h"

namespace ampbench {

// c[m, n] = alpha * op(a) op(b) + bias[n], row-major, computed in FP32. A leading third axis is a batch.
struct Gemm {
  static constexpr auto kName = "gemm";
  Tensor a, b, c;
  bool transpose_a = false, transpose_b = false;
  Math math = Math::strict;
  Tensor bias;
  float alpha = 1;

  [[nodiscard]] Index batch() const { return c.shape.size() == 3 ? c.shape[0] : 1; }
  [[nodiscard]] Index m() const { return c.shape[c.shape.size() - 2]; }
  [[nodiscard]] Index n() const { return c.shape.back(); }
  [[nodiscard]] Index k() const { return a.shape[a.shape.size() - (transpose_a ? 2 : 1)]; }
  [[nodiscard]] double flops() const { return product_flops(c.elements(), k()); }
  [[nodiscard]] Operands operands() const { return {{a, b, bias}, {c}}; }
};

}  // namespace ampbench
