// From comma lists to cases.
#pragma once

#include "harness/results/axes.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

// The workload at each of the case's input sizes.
std::vector<Workload> workload_sizes(const WorkloadSource& source, const CaseSpec& spec);

// Cases that differ only in precision are neighbours, FP32 first. An axis that cannot affect the workload
// adds no cases. Throws InputError for a mistake in the file, so that it shows before anything runs.
std::vector<CaseSpec> expand_cases(const WorkloadSource& source, Axes axes, bool on_gpu);

// For a trace's operations, which only precision, layout and the search can affect.
std::vector<CaseSpec> expand_traced_cases(const std::string& name, Axes axes, bool has_convolutions,
                                          bool on_gpu);

}  // namespace ampbench
