// What of a trace can be replayed, and how much of the trace that is.
#pragma once

#include "harness/subjects/engine/traced_op.h"
#include "harness/timeline/analysis.h"

namespace ampbench {

struct TracedOps {
  std::string name;  // Of its cases.
  std::vector<TracedOp> ops;
  double coverage = 0;             // The share of its matmul, convolution and attention time that `ops` took.
  std::string digest;              // Of `ops`, which tells apart two models whose traces have one name.
  std::vector<std::string> notes;  // What was left out or assumed.
};

// Throws InputError if the trace has none with shapes.
TracedOps traced_ops_of(const timeline::Analysis& analysis);

// The class of the outermost nn.Module that took the most time, which a trace has only with_stack. Else
// empty.
std::string traced_model_name(const timeline::Timeline& timeline);

}  // namespace ampbench
