// Which steps show what a long run would do. Every figure but the totals is worked out from those alone.
#pragma once

#include "harness/timeline/steps.h"

namespace ampbench::timeline {

// Gives each step its kind, and returns the steady ones. There is always at least one: what every step does,
// be it compiling or allocating, is the steady state as far as this trace can tell.
Steps steady_steps(const Focus& focus, const Loop& loop, const Coverage& searching, Steps& all);

// When the CPU was allocating, compiling, or loading kernels.
Coverage time_starting_up(const Focus& focus);

}  // namespace ampbench::timeline
