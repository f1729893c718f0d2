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
// With the variables that were set, and the layers kept in FP32.
std::string size_text(const CaseSpec& spec);
// What must be equal for two of a model's cases to do the same work: "batch 32", or a program's own axes.
std::string scale_text(const CaseSpec& spec);

const CaseResult* fp32_twin(const WorkloadGroup& group, const LabelledCase& entry);  // Null if there is none.
// The phases that any case of the group has, in order.
std::vector<std::string> phases_in(const WorkloadGroup& group);

}  // namespace ampbench
