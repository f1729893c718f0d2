// What a script's timed phases and its profiler's pass show.
#pragma once

#include "harness/subjects/pytorch/profiled.h"

namespace ampbench {

// Gives the case the pass's findings, and the parts of its difference from the baseline.
void judge_profile(CaseResult& result, const pytorch::Profiled& own,
                   const std::optional<pytorch::Profiled>& baseline);

// Adds a script's own findings to those of the common rules.
void add_script_findings(const CaseResult& result, std::vector<Finding>& findings);

// Only as much of the input phase as the step has room for: on a GPU, the rest overlaps the last step's work.
double exposed_input_ms(const Timing& timing);

}  // namespace ampbench
