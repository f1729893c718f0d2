#include "harness/findings/rules.h"

namespace ampbench {

std::vector<Finding> apply_rules(const Evidence& evidence) {
  std::vector<Finding> findings;
  if (!(evidence.step_ms > 0)) return findings;
  for (const CauseTraits& traits : all_causes()) {
    if (Outcome outcome = traits.rule ? traits.rule(evidence) : std::nullopt)
      findings.push_back(finding_of(traits.cause, std::move(*outcome)));
  }
  rank_findings(findings);
  return findings;
}

void rank_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    const CauseTraits* traits = cause_named(finding.cause);
    return std::pair(traits ? traits->tier : Tier::costs_time, finding.ms.value_or(0));
  });
}

}  // namespace ampbench
