// From a checkpoint's tensors to a workload's weights.
#pragma once

#include "harness/checkpoint/safetensors.h"
#include "harness/training/model.h"

namespace ampbench::accuracy {

using Floats = std::vector<float>;
using Weights = std::map<std::string, Floats>;  // By our name for the tensor, and in our order.

// Every parameter and running statistic of the model. Throws InputError with the checkpoint's name for the
// tensor. `unused` gets the names of its weights that no layer took.
Weights weights_for(const Workload& workload, const StoredTensors& stored, std::vector<std::string>& unused);

}  // namespace ampbench::accuracy
