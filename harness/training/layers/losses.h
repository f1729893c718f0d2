// Writes a workload's loss, and its backward, onto the network.
#pragma once

#include "harness/training/network/network.h"

namespace ampbench::layers {

struct Loss {
  Value value;  // One FP32 number: weight times the sum of the terms.
  Tensor target, terms;
  double weight = 1;
  Index classes = 0;  // 0 unless the target is labels.
};

// `scale` is the loss scale that backward starts from, or absent.
Loss apply_loss(Network& net, LossKind kind, const Value& output, const Tensor& scale);

}  // namespace ampbench::layers
