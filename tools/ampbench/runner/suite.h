// From workloads and axes to jobs, and the default suite that runs when none is named.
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

// For `common.replay`, across the precisions, and the layouts if any is a convolution.
Job traced_job(const Axes& axes, const Job& common, bool on_gpu);

// Below compute capability 8.0 there is no TF32, so torch-default is measured only if it was asked for.
void drop_repeats_of_fp32(std::vector<Job>& jobs, const Axes& axes, const Platform& platform);

// Says where the default suite did not use the engine that PyTorch would. Empty if it always did.
std::string stand_ins_note(const Results& results);

}  // namespace ampbench
