// A matmul, a convolution or an attention on tensors of its own, in any precision: what the benchmark
// programs time, and what a trace is replayed as.
#pragma once

#include "harness/results/case_spec.h"
#include "harness/subjects/engine/placed_ops.h"

namespace ampbench {

struct LinearShape {
  Index batch =
      1;  // Of independent matmuls. With more than one it is no linear layer, and FP8 leaves it in BF16.
  Index rows = 1, in = 1, out = 1;
};

struct ConvolutionShape {
  Shape input;
  Index out_channels = 1;
  ConvolutionForm form;
};

struct AttentionShape {
  Index batch = 1, steps = 1, head_size = 1;
  AttentionForm form;
  Index memory_steps = 0;  // Above 0 for cross-attention.
};

// In FP8, its operands are already quantised.
OpList linear_ops(const LinearShape& shape, Direction direction, Precision precision);
// What FP8 adds to that in training. Each tensor is quantised once, by the first direction that needs it.
std::vector<Op> linear_scaling_ops(const LinearShape& shape, Direction direction);

OpList convolution_ops(const ConvolutionShape& shape, Direction direction, const StepSettings& settings);
// Through the layer itself, so that the unfused form's transposes are in its time.
OpList attention_ops(const AttentionShape& shape, Phase phase, const StepSettings& settings);

}  // namespace ampbench
