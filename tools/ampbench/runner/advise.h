#pragma once

#include "tools/ampbench/runner/supervisor.h"

namespace ampbench {

// Measures each fix that applies to each job's best case, and saves after each job. False if interrupted.
bool try_advice(const std::vector<Job>& jobs, Results& results, const OutputFolder& out);

}  // namespace ampbench
