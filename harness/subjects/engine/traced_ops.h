// A trace's products and convolutions, as operations that a backend can run in any precision and layout.
#pragma once

#include "harness/backend/op.h"
#include "harness/results/case_spec.h"
#include "harness/timeline/analysis.h"

namespace ampbench {

struct TracedOp {
  double count = 0;  // In each step.
  bool backward = false;
  // A product has batch, m, k and n in `x`, and no `w`.
  Shape x, w;
  Shape stride, padding, dilation;
  Index groups = 1;
  Direction direction = Direction::forward;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] Op op(const StepSettings& settings) const;
};

struct TracedOps {
  std::vector<TracedOp> ops;
  std::vector<std::string> notes;  // What was left out or assumed.
};

// Throws InputError if the trace has none with shapes.
TracedOps traced_ops_of(const timeline::Analysis& analysis);

}  // namespace ampbench
