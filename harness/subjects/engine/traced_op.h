// One of a trace's matmuls, convolutions or attentions, which a backend can run in any precision and layout.
#pragma once

#include <optional>

#include "harness/subjects/engine/single_ops.h"

namespace ampbench {

struct TracedOp {
  double count = 0;  // In each step.
  Phase phase = Phase::forward;
  // A matmul in backward counts as backward_data, and so does the whole of attention's backward.
  Direction direction = Direction::forward;
  // It is one of these three.
  std::optional<LinearShape> matmul;
  std::optional<ConvolutionShape> convolution;
  std::optional<AttentionShape> attention;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] OpList ops(const StepSettings& settings) const;
};

}  // namespace ampbench
