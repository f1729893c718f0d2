// What `plan` can be asked about, each as cases that are ready for any card.
#pragma once

#include "harness/catalogue/forecast/planned_case.h"
#include "harness/results/axes.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

struct PlanEntry {
  forecast::PlannedCase planned;
  std::optional<WorkloadSource>
      source;  // A workload's, whose support, memory and lower bound are our own engine's.
};

std::vector<PlanEntry> workload_entries(const std::vector<std::string>& names, const Axes& axes);
std::vector<PlanEntry> trace_entries(const std::string& path, Axes axes);

// Those chosen, or else all that differ on some card. FP32 comes first.
std::vector<Precision> planned_precisions(const Axes& axes, bool uses_cudnn);

}  // namespace ampbench
