// Tensor cores want each extent that lies along memory to be a multiple of 16 bytes.
#pragma once

#include <functional>

#include "harness/results/results.h"
#include "harness/training/model.h"

namespace ampbench {

// Each distinct size that falls short, in the operations whose precision has tensor cores.
std::vector<Misalignment> misaligned_sizes(const Model& model,
                                           const std::function<bool(Precision)>& has_tensor_cores);

}  // namespace ampbench
