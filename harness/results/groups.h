// A run's cases, gathered by subject and labelled.
#pragma once

#include "harness/results/labels.h"
#include "harness/results/results.h"

namespace ampbench {

struct LabelledCase {
  std::string label;
  const CaseResult* result;
};

struct WorkloadGroup {
  std::string name, details;
  std::vector<LabelledCase> cases;
};

std::vector<WorkloadGroup> group_by_workload(const Results& results);

// Equal for cases of one model, which may differ in batch and in the axes.
std::string model_key(const CaseResult& result);
std::string size_text(
    const CaseSpec& spec);  // With the variables that were set, and the layers kept in FP32.

}  // namespace ampbench
