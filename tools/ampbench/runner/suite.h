#pragma once

#include "harness/subjects/engine/job.h"
#include "harness/subjects/engine/matrix.h"

namespace ampbench {

// Throws InputError for a --set that none of the workloads has.
void reject_unknown_variables(const std::vector<WorkloadSource>& sources, const WorkloadChoices& choices);

// A job for each workload, or for the default suite if there are none. Every file is checked here, so that a
// mistake in the last one shows before the first one runs.
std::vector<Job> plan_jobs(const std::vector<WorkloadSource>& sources, const Axes& axes, const Job& common,
                           bool on_gpu);

// For `common.traced_ops`, across the precisions, and the layouts if any is a convolution.
Job traced_job(const Axes& axes, const Job& common, bool on_gpu);

}  // namespace ampbench
