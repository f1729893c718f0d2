// The table of the kinds of layer that a workload file can name, and the walk through that file.
#pragma once

#include "harness/training/network/network.h"

namespace ampbench::layers {

// Writes the workload's layers onto the network, and returns the last one's output.
Value apply_workload(Network& net, const Workload& workload, const Value& input);

}  // namespace ampbench::layers
