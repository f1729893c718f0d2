// Batch, layer and RMS normalisation, and their backward operations.
#pragma once

#include "harness/backend/ops/operands.h"

namespace ampbench {

// Over each channel of x[N, C, H, W]. The parameters and statistics are FP32 whatever x is.
struct BatchNorm {
  static constexpr auto kName = "batch_norm";
  Tensor x, weight, bias, running_mean, running_variance, y;
  Tensor reserve;  // Absent in inference, which uses the running statistics and leaves them alone.
  double eps, momentum;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {{x, weight, bias, running_mean, running_variance},
            reserve ? Tensors{y, running_mean, running_variance, reserve} : Tensors{y}};
  }
};

struct BatchNormBackward {
  static constexpr auto kName = "batch_norm_backward";
  BatchNorm forward;
  Tensor dy, dx, dweight, dbias;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {{dy, forward.x, forward.weight, forward.reserve}, {dx, dweight, dbias}};
  }
};

// Over each row of x[rows, width]. All FP32. statistics[row] = {mean, 1 / standard deviation}.
struct LayerNorm {
  static constexpr auto kName = "layer_norm";
  Tensor x, weight, bias, y, statistics;
  float eps;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, weight, bias}, {y, statistics}}; }
};

struct LayerNormBackward {
  static constexpr auto kName = "layer_norm_backward";
  LayerNorm forward;
  Tensor dy, dx, dweight, dbias;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {{dy, forward.x, forward.weight, forward.statistics}, {dx, dweight, dbias}};
  }
};

// y = x / its row's root mean square * weight, for x[rows, width]. All FP32. inverses[row] = 1 / that root.
struct RmsNorm {
  static constexpr auto kName = "rms_norm";
  Tensor x, weight, y, inverses;
  float eps;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x, weight}, {y, inverses}}; }
};

struct RmsNormBackward {
  static constexpr auto kName = "rms_norm_backward";
  RmsNorm forward;
  Tensor dy, dx, dweight;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {{dy, forward.x, forward.weight, forward.inverses}, {dx, dweight}};
  }
};

}  // namespace ampbench
