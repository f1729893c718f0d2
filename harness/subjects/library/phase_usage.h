// The kernels that each of a program's own phases launched.
#pragma once

#include "harness/results/by_phase.h"
#include "harness/timeline/profile.h"
#include "harness/timeline/timeline.h"

namespace ampbench::library {

// For one of `steps`. Only the count and the time of the kernels are filled in.
ByPhase<timeline::Usage> usage_by_phase(const timeline::Timeline& timeline,
                                        const std::vector<std::string>& phases, int steps);

}  // namespace ampbench::library
