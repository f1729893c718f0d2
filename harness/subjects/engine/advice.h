// The fixes that `run --advise` tries, and what their measurements come to.
#pragma once

#include <functional>

#include "harness/results/results.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

struct Fix {
  std::string name, change, flags;
  std::function<void(CaseSpec&)> apply;
};

// The case to improve on: among those that differ from the first only in precision, the quickest with 16
// bits, or failing that the quickest. Null if none ran.
const CaseResult* case_to_improve(const std::vector<CaseResult>& cases, const std::string& workload);

std::vector<Fix> fixes_that_apply(const WorkloadSource& source, const CaseSpec& spec, bool on_gpu);
Fix all_together(const std::vector<Fix>& fixes);

Advice advice_from(const Fix& fix, const CaseResult& unchanged, const CaseResult& changed);
// The largest gain first, and those that did not run last.
void rank_advice(std::vector<Advice>& advice);

}  // namespace ampbench
