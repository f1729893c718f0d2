// Turns a run's results into Evidence for the rules.
#pragma once

#include "harness/results/groups.h"

namespace ampbench {

// The causes that a run's own figures show, most important first.
std::vector<Finding> find_causes(const Results& results);

// For the reader: the worst case of each cause, less those that the group's notes give.
std::vector<Finding> leading_causes(const WorkloadGroup& group, const Platform& platform);

}  // namespace ampbench
