// The NVTX ranges of ampbench itself, as a profiler captures them: case > warm-up, measure or profile > step.
#pragma once

#include "harness/timeline/focus.h"

namespace ampbench::timeline {

// One for each case that has a measured step, in the order of their first. Empty for any other trace.
std::vector<Scope> cases_in(const Timeline& timeline);

// Of the case that is the focus's scope.
std::vector<Interval> measured_steps(const Focus& focus);

}  // namespace ampbench::timeline
