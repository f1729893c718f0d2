// What `accuracy` finds. An empty figure was not finite, or does not apply.
#pragma once

#include "harness/results/results.h"

namespace ampbench::accuracy {

constexpr double kLargestHalf = 65504;

struct LayerError {
  std::string name, kind;
  DType type = DType::f32;  // Of its output.
  std::optional<double> max_abs_error, relative_error;
  std::optional<double> largest, largest_in_fp32;
  Index non_finite = 0;
  bool multiplies = false;  // A linear layer, a convolution, attention or an RNN.
  std::string module;       // Of a user's model. The name of a module's second call ends in #2.
};

// An operation in a user's model.
struct Place {
  std::string module;  // Empty outside every module.
  std::string operation, source;
  Phase direction = Phase::forward;
  bool is_constant = false;     // `value` is then one that the type cannot hold.
  std::optional<double> value;  // What it reached.
};

struct OutputError {
  std::optional<double> max_abs_error, relative_error;
  std::optional<double> top1_agreement, kl_divergence;  // For logits.
  std::optional<std::string> first_overflow;
  bool safe = false;
  std::optional<Place> origin;  // Of the first overflow that did harm.
  std::optional<double> loss;
  std::optional<double> other_outputs_error;  // The largest relative one, of a model with several outputs.
};

// Further layers to keep in FP32, and what was measured with them kept.
struct Cure {
  std::vector<std::string> keep_fp32;
  OutputError error;
  std::optional<std::string> code;
  std::optional<double> cost_ms, uncured_ms;  // Of forward and backward, where the device has the type.
};

struct PrecisionOutputs {
  Precision precision = Precision::fp32;
  Status status = Status::ok;
  std::string reason;
  bool emulated = false;  // Operands were rounded, and the sums are FP32's.
  OutputError error;
  std::vector<LayerError> layers;
  std::optional<Cure> cure;
  std::optional<Place> peak;               // The largest FP16 value of any operation.
  std::optional<Place> harmless_overflow;  // One that a later operation absorbs, as a sigmoid does.
};

struct GradientBin {
  int exponent = 0;  // It holds magnitudes from 2^exponent up to twice that.
  double share = 0;
};

// Shares are of the gradients that are not zero and that FP16 would hold.
struct ScaleOutcome {
  double scale = 1, underflow = 0, subnormal = 0, overflow = 0;
  double worst_loss = 0;  // The largest share of any one tensor's total magnitude that becomes zero.
  bool safe = false;
};

struct LayerCosine {
  std::string name;
  std::optional<double> cosine;
};

struct GradientAgreement {
  Precision precision = Precision::fp32;
  std::optional<double> loss_scale;  // The first, from 65,536 down, with no overflow.
  std::optional<double> cosine;
  std::vector<LayerCosine> layers;
};

struct Gradients {
  std::vector<GradientBin> histogram;
  std::vector<ScaleOutcome> scales;
  std::vector<GradientAgreement> agreement;
};

struct Curve {
  Precision precision = Precision::fp32;
  LoopOrder loop = LoopOrder::correct;
  std::vector<std::optional<double>> loss;
  std::vector<double> loss_scale;  // After each step; empty with no scaler.
  std::vector<int> skipped_steps;  // Numbered from 0.

  [[nodiscard]] std::optional<double> final_loss() const;  // The mean of the last ten.
};

// One update by the model's own optimizer, with its weights in 16 bits. Each is a share of what FP32 has.
struct NarrowWeights {
  Precision precision = Precision::fp16;
  double learning_rate = 0, lost_updates = 0, non_finite = 0;
  std::optional<double> flushed_state;  // Empty for an optimizer with none.
};

// What a script's loop was seen to do wrong.
enum class LoopMistake {
  clips_before_unscale,
  clears_before_step,
  steps_on_scaled,
  scaler_each_step,
  never_updates,
  no_scaler,
  unscales_too_early
};
inline Spellings spellings(LoopMistake /*tag*/) {
  return {"mistake",
          {"clips-before-unscale", "clears-before-step", "steps-on-scaled", "scaler-each-step",
           "never-updates", "no-scaler", "unscales-too-early"}};
}

struct Report {
  Platform platform;
  std::string command, workload;
  Size size = Size::full;
  Variables overrides;
  std::vector<std::string> keep_fp32;
  unsigned seed = 0;
  Shape input_shape;
  bool real_weights = false, real_input = false;
  std::vector<std::string> unlike_the_checkpoint;  // Saved only as a part of the verdict.
  std::string verdict;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  std::vector<PrecisionOutputs> outputs;
  std::optional<Gradients> gradients;
  std::vector<Curve> training;

  SubjectKind subject = SubjectKind::workload;
  std::string weights_type = "fp32";  // As the user's code has them.
  std::vector<NarrowWeights> narrow_weights;
  std::vector<LoopMistake> loop_mistakes;
};

}  // namespace ampbench::accuracy
