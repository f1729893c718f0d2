// A whole training step as lists of operations. Building it takes no device and allocates no tensor.
#pragma once

#include <algorithm>

#include "harness/training/layers/losses.h"
#include "harness/training/optimizer.h"

namespace ampbench {

// The model at one input size.
struct Variant {
  Tensor input, output;
  Index vocab = 0;                  // 0 unless the input is tokens.
  std::vector<LayerRecord> layers;  // In the order in which they run.
  layers::Loss loss;
  Program forward, backward;
  Program untimed_loss;  // In inference, where the loss is no part of the step.
};

struct LossScaler {
  Tensor scale, overflowed, skipped_steps;  // Absent unless the case trains in FP16.
  Program unscale, update;
};

struct Model {
  StepSettings settings;
  LossKind loss_kind = LossKind::mse;
  ModelState state;
  std::vector<Variant> variants;
  LossScaler scaler;
  Program clip;
  Program early_clear;  // Only in the loop that clears the gradients before the optimizer reads them.
  Optimizer optimizer;

  // In the order in which they run.
  [[nodiscard]] std::vector<const Program*> programs() const;
  [[nodiscard]] std::vector<const Op*> ops() const;

  // Throws Unsupported for an FP8 model that would only be BF16 under another name.
  void require_work_in_fp8() const;

  [[nodiscard]] bool has_layouts() const {
    return uses<Convolution>() || uses<Pooling>() || uses<BatchNorm>();
  }

  template <class T>
  [[nodiscard]] bool uses() const {
    return std::ranges::any_of(ops(), [](const Op* op) { return std::holds_alternative<T>(*op); });
  }
};

constexpr const char* kNothingInFp8 = "FP8 is for linear layers, and none here would use it; pass bf16";

// One workload for each input size. Throws InputError for a mistake in the file.
Model build_model(const std::vector<Workload>& sizes, const StepSettings& settings,
                  const ScalerSettings& scaler = {});

}  // namespace ampbench
