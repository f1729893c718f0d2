// The work in an operation, for rates and rooflines.
#pragma once

#include "harness/backend/op.h"

namespace ampbench {

// Bytes count each operand once, which is the least that any implementation moves.
struct Cost {
  double flops = 0, bytes = 0;
};
Cost cost_of(const Op& op);

// The precision in which the operation's FLOPs are done.
Precision arithmetic_of(const Op& op);

}  // namespace ampbench
