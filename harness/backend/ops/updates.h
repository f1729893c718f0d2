// The scaler's, the clip's and the optimizers' operations, each over whole lists of FP32 tensors.
#pragma once

#include "harness/backend/ops/operands.h"
#include "harness/core/formulas.h"

namespace ampbench {

// Sets `overflowed` if a gradient is not finite, and then divides by `scale` unless that is absent.
struct Unscale {
  static constexpr auto kName = "unscale";
  Tensors gradients;
  Tensor scale, overflowed;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {gradients + Tensors{scale, overflowed}, (scale ? gradients : Tensors{}) + Tensors{overflowed}};
  }
};

// Backs off or grows the scale, counts a skipped step, and clears `overflowed`.
struct UpdateScale {
  static constexpr auto kName = "update_scale";
  ScalerSettings settings;
  Tensor scale, clean_steps, overflowed, skipped_steps;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    const Tensors all{scale, clean_steps, overflowed, skipped_steps};
    return {all, all};
  }
};

// Shrinks the gradients until their joint 2-norm is at most `limit`; `norm` gets what it was.
struct ClipNorm {
  static constexpr auto kName = "clip_norm";
  Tensors gradients;
  float limit;
  Tensor norm;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {gradients, gradients + Tensors{norm}}; }
};

inline Spellings spellings(PassKind /*tag*/) {
  return {
      "pass",
      {"scale", "shift", "add_scaled", "lerp", "add_square", "square_root", "add_quotient", "sum_scaled"}};
}

struct Pass {
  static constexpr auto kName = "pass";
  PassKind kind;
  HostScalar scalar;
  Tensors x, y, z;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {(reads_first_list(kind) ? x : Tensors{}) + y + z, x}; }
};

// ++counter, unless `overflowed` is present and set.
struct CountStep {
  static constexpr auto kName = "count_step";
  Tensor counter, overflowed;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{counter, overflowed}, {counter}}; }
};

// The fused optimizers do nothing where `overflowed` is set. Given a `scale`, they divide the gradients by
// it and write them back.
struct FusedSgd {
  static constexpr auto kName = "fused_sgd";
  SgdSettings settings;
  Tensors weights, gradients, velocities;  // No velocities without momentum.
  Tensor scale, overflowed;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {weights + gradients + velocities + Tensors{scale, overflowed},
            weights + velocities + (scale ? gradients : Tensors{})};
  }
};

struct FusedAdam {
  static constexpr auto kName = "fused_adam";
  AdamSettings settings;
  Tensors weights, gradients, means, squares;
  Tensor step, scale, overflowed;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const {
    return {weights + gradients + means + squares + Tensors{step, scale, overflowed},
            weights + means + squares + (scale ? gradients : Tensors{})};
  }
};

}  // namespace ampbench
