// `run --advise`: each fix is timed in alternation with the case that it changes.
#pragma once

#include "harness/subjects/engine/advice.h"
#include "tools/ampbench/runner/supervisor.h"

namespace ampbench {

// The cases' results, in their order. Empty if it was interrupted.
using MeasureAgainstFirst =
    std::function<std::optional<std::vector<CaseResult>>(const std::vector<CaseSpec>&)>;
std::optional<std::vector<Advice>> advice_for(const CaseSpec& spec, const std::vector<Fix>& fixes,
                                              const MeasureAgainstFirst& measure);

// Measures each fix that applies to each job's best case, and saves after each job. False if interrupted.
bool try_advice(const std::vector<Job>& jobs, Results& results, const OutputFolder& out);

}  // namespace ampbench
