// A loss leaves one FP32 term for each row, so that the host can also sum them in FP64.
// Its backward multiplies by `weight` and by the loss scale, where there is one.
#pragma once

#include "harness/backend/ops/operands.h"

namespace ampbench {

// terms[row] = the row's sum of (x - target)^2. All FP32.
struct SquaredError {
  static constexpr auto kName = "squared_error";
  Tensor x, target, terms;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, target}, {terms}}; }
};

struct SquaredErrorBackward {
  static constexpr auto kName = "squared_error_backward";
  Tensor x, target, scale, dx;
  float weight;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, target, scale}, {dx}}; }
};

// terms[row] = -log softmax(logits[row])[labels[row]]. As under autocast, the log-softmax is rounded to the
// logits' type.
struct CrossEntropy {
  static constexpr auto kName = "cross_entropy";
  Tensor logits, labels, log_sums, terms;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{logits, labels}, {log_sums, terms}}; }
};

struct CrossEntropyBackward {
  static constexpr auto kName = "cross_entropy_backward";
  CrossEntropy forward;
  Tensor scale, dlogits;
  float weight;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {{forward.logits, forward.labels, forward.log_sums, scale}, {dlogits}};
  }
};

// For FP32 time-major logits[N, T, classes] and labels[N, length], with blank 0. It gives the terms'
// gradients at once, as cuDNN does, so its backward is a ScaleGradient.
struct Ctc {
  static constexpr auto kName = "ctc";
  Tensor logits, labels, terms, gradients;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{logits, labels}, {terms, gradients}}; }
};

struct ScaleGradient {
  static constexpr auto kName = "scale_gradient";
  Tensor in, scale, out;
  float weight;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{in, scale}, {out}}; }
};

// total = weight * the sum of terms
struct WeightedSum {
  static constexpr auto kName = "weighted_sum";
  Tensor terms, total;
  float weight;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{terms}, {total}}; }
};

}  // namespace ampbench
