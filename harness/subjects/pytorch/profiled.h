// A case's pass under torch.profiler, beside the time of its steps without it.
#pragma once

#include "harness/results/results.h"
#include "harness/timeline/analysis.h"

namespace ampbench::pytorch {

struct Profiled {
  timeline::Analysis analysis;
  double timed_ms = 0;
};

}  // namespace ampbench::pytorch
