// The lower bound on a case's step, and its memory, on a GPU that is not here. All of it is modelled.
#pragma once

#include <functional>

#include "harness/backend/op.h"
#include "harness/catalogue/catalogue.h"
#include "harness/results/results.h"
#include "harness/training/model.h"

namespace ampbench {

// cuDNN's heuristic's choice on a described card. Throws Unsupported if it has none.
using EnginePicker =
    std::function<AlgorithmChoice(const CudnnDescription&, int capability, const Convolution&)>;

// Each operation takes the longer of its FLOPs at the peak rate and its bytes at the full bandwidth. Launches
// cost nothing, and nothing stays in a cache. `pick_engine` may be empty.
CaseResult model_case(const WorkloadSource& source, const CaseSpec& spec, const GpuModel& gpu,
                      const EnginePicker& pick_engine);

// Only whether the card supports the case. If not, it has a reason.
CaseResult unplanned_case(const CaseSpec& spec, const GpuModel& gpu);
Timing timing_of(const std::map<Phase, double>& phase_ms);

std::vector<std::pair<Phase, const Program*>> phase_programs(const Model& model);
std::uint64_t planned_bytes(const Model& model);  // Without any workspace.

}  // namespace ampbench
