// Whether a workload is the model that a checkpoint is of, in what no tensor's shape shows.
#pragma once

#include "harness/checkpoint/checkpoint.h"
#include "harness/training/workload/workload.h"

namespace ampbench::accuracy {

// Such as "12 layers, and the workload 2". Throws InputError for another number of heads, which nobody
// intends.
std::vector<std::string> differences_from(const ModelConfig& config, const Workload& workload);

}  // namespace ampbench::accuracy
