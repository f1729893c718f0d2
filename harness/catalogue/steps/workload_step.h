// A workload file's step, as PyTorch would run the same network.
#pragma once

#include "harness/catalogue/steps/work.h"
#include "harness/results/case_spec.h"
#include "harness/training/workload/workload.h"

namespace ampbench::forecast {

Step workload_step(const WorkloadSource& source, const CaseSpec& spec);

}  // namespace ampbench::forecast
