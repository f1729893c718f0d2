// Has workers open devices and measure jobs.
#pragma once

#include "harness/subjects/engine/job.h"
#include "tools/ampbench/runner/output_folder.h"

namespace ampbench {

// Asks a worker what a --device value comes to. Throws InputError if it cannot be opened.
Platform probe_device(const std::string& device);
std::vector<std::string> probe_all_devices();

void save_with_findings(Results& results, const OutputFolder& out);

// Both save as cases finish, and skip what `results` has already. They throw, keeping what is in `results`,
// if they cannot save or no worker will start. Each is false if it was interrupted.
bool measure_yardstick(const Job& job, Results& results, const OutputFolder& out);
bool supervise(const std::vector<Job>& jobs, Results& results, const OutputFolder& out);

// The job's cases, in its order. Empty if it was interrupted.
std::optional<std::vector<CaseResult>> measure_unsaved(const Job& job, const std::string& prefix);

}  // namespace ampbench
