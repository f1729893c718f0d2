// One sentence for a subject: what is fastest, by how much, and how sure that is. Each writer must escape it.
#pragma once

#include "harness/results/groups.h"

namespace ampbench {

std::string verdict_sentence(const WorkloadGroup& group);

// The case whose speed-up the verdict gives: a clear gain before any other. Null if none has a speed-up.
const LabelledCase* best_case(const WorkloadGroup& group);

}  // namespace ampbench
