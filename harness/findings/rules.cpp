#include "harness/findings/rules.h"

namespace ampbench {

namespace {

std::vector<Finding> ranked_findings(const Evidence& evidence) {
  std::vector<Finding> findings;
  for (const CauseTraits& traits : all_causes()) {
    if (Outcome outcome = traits.rule ? traits.rule(evidence) : std::nullopt)
      findings.push_back(finding_of(traits.cause, std::move(*outcome)));
  }
  rank_findings(findings);
  return findings;
}

}  // namespace

std::vector<Finding> apply_rules(const Evidence& evidence) {
  if (!(evidence.step_ms > 0)) return {};
  std::vector<Finding> findings = ranked_findings(evidence);
  const auto dearest = std::ranges::find(findings, Tier::costs_time, tier_of);
  if (dearest == findings.end() || !dearest->ms) return findings;
  // The thresholds differ, so a loss may have been passed over that is larger than the one that leads.
  Evidence again = evidence;
  again.reported_ms = std::max(*dearest->ms, 0.02 * evidence.step_ms);
  return ranked_findings(again);
}

void rank_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    return std::pair(tier_of(finding), finding.ms.value_or(0));
  });
}

}  // namespace ampbench
