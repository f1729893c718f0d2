// A phase of a step, as the list of operations that is replayed.
#pragma once

#include <string>
#include <vector>

#include "harness/backend/op.h"

namespace ampbench {

// The operations of one layer in one direction. The scaler and the optimizer have no layer name.
struct Segment {
  std::string layer;
  std::vector<Op> ops;
};
using Program = std::vector<Segment>;

}  // namespace ampbench
