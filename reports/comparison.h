// What `compare` concludes, in words and as a table.
#pragma once

#include "harness/results/regressions.h"
#include "reports/sections.h"

namespace ampbench {

struct Comparison {
  Comparison(Runs base, Runs next, double threshold, bool all_required);

  Runs before, after;
  double threshold_percent;
  bool requires_all;
  RunChanges changes;
  std::vector<std::string> warnings;  // Of what differs between the two sides, besides the code.

  [[nodiscard]] std::ptrdiff_t regressions() const;
  [[nodiscard]] std::ptrdiff_t unclear() const;
  // Empty unless cases are missing that must not be.
  [[nodiscard]] std::string shortfall() const;
  [[nodiscard]] bool passes() const { return regressions() == 0 && shortfall().empty(); }
  [[nodiscard]] const std::string& name_of_case(const Timed& timed) const { return names_.at(timed.result); }

 private:
  std::map<const CaseResult*, std::string> names_;
};

// The verdict first, then what qualifies it.
std::vector<std::string> comparison_sentences(const Comparison& comparison);
Table comparison_table(const Comparison& comparison);

}  // namespace ampbench
