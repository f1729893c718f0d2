// What `explain` wrote of a trace, as a run whose rounds are the trace's steady steps, for `compare`.
#pragma once

#include "harness/core/json_codec.h"
#include "harness/results/results.h"

namespace ampbench {

inline bool is_an_explanation(const Json& json) { return json.contains("steps_found_by"); }

// Throws InputError if it has no steps, or the JSON library's exception.
Results explained_run(const Json& explanation);

}  // namespace ampbench
