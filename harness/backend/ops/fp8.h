// A matmul in FP8 with a dynamic scale for each tensor: find the largest magnitude, quantise, multiply.
#pragma once

#include "harness/backend/ops/operands.h"

namespace ampbench {

// FP8 tensor cores take only sizes that divide by this.
constexpr Index kFp8Multiple = 16;
constexpr Index padded_for_fp8(Index size) { return ceil_div(size, kFp8Multiple) * kFp8Multiple; }

// largest[0] = max |x|, in FP32. It passes over NaN, which stays NaN when it is quantised.
struct Amax {
  static constexpr auto kName = "amax";
  Tensor x, largest;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {largest}}; }
};

// Scales x[rows, columns] to fill an FP8 type's range, and rounds it. `scale` gets the factor that undoes
// that. `plain` and `transposed` are padded with zeros on both axes, and one of them may be absent.
struct Quantize {
  static constexpr auto kName = "quantize";
  Tensor x, largest, plain, transposed, scale;

  [[nodiscard]] DType type() const { return plain ? plain.type : transposed.type; }
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, largest}, {plain, transposed, scale}}; }
};

// c[m, n] = a_scale * b_scale * a[m, k] b[n, k]' + bias[n], in BF16 or FP32. Ada and Hopper multiply FP8 in
// only this one arrangement.
struct ScaledGemm {
  static constexpr auto kName = "scaled_gemm";
  Tensor a, b, a_scale, b_scale, c;
  Tensor bias;                     // Only for a BF16 result.
  bool fast_accumulation = false;  // Leaves the sums in the tensor cores' own, shorter, accumulator.

  [[nodiscard]] Index m() const { return c.shape[0]; }
  [[nodiscard]] Index n() const { return c.shape[1]; }
  [[nodiscard]] Index k() const { return a.shape[1]; }
  [[nodiscard]] double flops() const { return product_flops(c.elements(), k()); }
  [[nodiscard]] Operands operands() const { return {{a, b, a_scale, b_scale, bias}, {c}}; }
};

}  // namespace ampbench
