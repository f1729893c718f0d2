// --keep-fp32, which `run` and `accuracy` share.
#pragma once

#include "harness/core/flag_values.h"
#include "harness/training/workload/workload.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {

Flag keep_flag(FlagTexts& texts);

// Sorted and distinct, so that two runs with the same patterns compare.
std::vector<std::string> kept_patterns(const FlagTexts& texts);
// The same, but it throws InputError for one that matches no layer of any of the workloads.
std::vector<std::string> kept_patterns(const FlagTexts& texts, const std::vector<WorkloadSource>& sources,
                                       const WorkloadChoices& choices);

}  // namespace ampbench
