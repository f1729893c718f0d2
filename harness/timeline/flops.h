// The arithmetic and the least memory traffic of one call of a matmul, convolution or attention, from its
// shapes.
#pragma once

#include "harness/timeline/operations.h"

namespace ampbench::timeline {

// Sets `flops` and `elements` wherever the recorded inputs allow.
void add_flops(std::vector<Operation>& operations);

// Of a fused attention, from its recorded arguments.
bool is_causal(const std::string& values);

}  // namespace ampbench::timeline
