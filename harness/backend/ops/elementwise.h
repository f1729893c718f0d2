// Operations that stream through memory. Operands share one layout.
#pragma once

#include "harness/backend/ops/operands.h"

namespace ampbench {

struct Zero {
  static constexpr auto kName = "zero";
  Tensor out;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{}, {out}}; }
};

// Logical element i becomes random_uniform(key, i, low, high), on every backend and in every layout.
struct Uniform {
  static constexpr auto kName = "uniform";
  Tensor out;
  unsigned key;
  float low, high;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{}, {out}}; }
};

// Between FP32 and a 16-bit type.
struct Cast {
  static constexpr auto kName = "cast";
  Tensor in, out;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{in}, {out}}; }
};

// `out` has a's type and may be `a`; `b` has that type too, or `a` is FP32.
struct Add {
  static constexpr auto kName = "add";
  Tensor a, b, out;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{a, b}, {out}}; }
};

inline Spellings spellings(ActivationKind /*tag*/) {
  return {"activation", {"relu", "relu6", "gelu", "gelu_tanh", "silu"}};
}

struct Activation {
  static constexpr auto kName = "activation";
  ActivationKind kind;
  Tensor x, y;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {y}}; }
};

struct ActivationBackward {
  static constexpr auto kName = "activation_backward";
  ActivationKind kind;
  Tensor x, dy, dx;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, dy}, {dx}}; }
};

// y[rows, width] = silu(the first half of x[rows, 2 * width]) * its second half.
struct SwiGlu {
  static constexpr auto kName = "swiglu";
  Tensor x, y;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {y}}; }
};

struct SwiGluBackward {
  static constexpr auto kName = "swiglu_backward";
  Tensor x, dy, dx;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, dy}, {dx}}; }
};

// out[row, column] = in[row, column + offset], which crops or pads each row. Where `in` has no such column it
// is zero, or before in's first column prefix[column].
struct CopyColumns {
  static constexpr auto kName = "copy_columns";
  Tensor in, out;
  Index offset = 0;
  Tensor prefix;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{in, prefix}, {out}}; }
};

// y = x[outer, channels, inner] + bias[channels]; y may be x.
struct AddBias {
  static constexpr auto kName = "add_bias";
  Tensor bias, x, y;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, bias}, {y}}; }
};

// in[outer, first, second, inner] to out[outer, second, first, inner]: every change of layout is one of
// these.
struct Transpose {
  static constexpr auto kName = "transpose";
  Tensor in, out;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{in}, {out}}; }
};

// Its own backward. The mask follows from `key` and from `step`, which is on the device so that a graph's
// replays differ. With `active` at 0 it copies.
struct Dropout {
  static constexpr auto kName = "dropout";
  Tensor x, y, step;
  unsigned key;
  float probability;
  HostScalar active;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, step}, {y}}; }
};

// sums[channels] = x[outer, channels, inner] summed over outer and inner: a bias's gradient.
struct ChannelSum {
  static constexpr auto kName = "channel_sum";
  Tensor x, sums;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {sums}}; }
};

}  // namespace ampbench
