// What a GPU that is not here would do with a case. Everything that comes from this is modelled.
#pragma once

#include <functional>

#include "harness/backend/op.h"
#include "harness/catalogue/catalogue.h"
#include "harness/results/results.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

// cuDNN's heuristic's choice on a described card. Throws Unsupported if it has none.
using EnginePicker =
    std::function<AlgorithmChoice(const CudnnDescription&, int capability, const Convolution&)>;

// Each operation takes the longer of its FLOPs at the peak rate and its bytes at the full bandwidth. Launches
// cost nothing, and nothing stays in a cache. `pick_engine` may be empty.
CaseResult model_case(const WorkloadSource& source, const CaseSpec& spec, const GpuModel& gpu,
                      const EnginePicker& pick_engine);

}  // namespace ampbench
