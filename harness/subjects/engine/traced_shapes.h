// From the shapes and arguments that PyTorch recorded for an operation to what we can run.
#pragma once

#include <map>

#include "harness/subjects/engine/traced_op.h"
#include "harness/timeline/operations.h"

namespace ampbench {

class TracedShapes {
 public:
  explicit TracedShapes(const std::vector<timeline::Operation>& operations);

  // What one call comes to; empty if it cannot be replayed. A convolution's backward is up to two.
  std::vector<TracedOp> read(const timeline::Operation& operation);
  [[nodiscard]] bool guessed_a_window() const { return guessed_; }

 private:
  std::vector<TracedOp> read_convolution(const timeline::Operation& operation);

  std::map<std::pair<Shape, Shape>, Shape> outputs_;  // By input and weight, as backward has them.
  bool guessed_ = false;
};

}  // namespace ampbench
