#include "harness/findings/rules.h"

#include "harness/core/text.h"
#include "harness/findings/rule_list.h"

namespace ampbench {

std::vector<Finding> apply_rules(const Evidence& evidence) {
  using namespace rules;
  std::vector<Finding> findings;
  if (!(evidence.step_ms > 0)) return findings;
  for (const auto rule : {loop_order, overflow, input_bound, launch_bound, host_sync, communication, autotune,
                          noise, no_hardware, slow_kernel, misaligned, amp_inactive, layout_conversion,
                          tf32_baseline, little_matmul}) {
    if (auto finding = rule(evidence)) findings.push_back(std::move(*finding));
  }
  rank_findings(findings);
  return findings;
}

void rank_findings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    const std::string& cause = finding.cause;
    const bool only_limits = cause == "tf32-baseline" || cause == "little-matmul";
    const int tier = cause == "loop-order" ? 3 : cause == "overflow" ? 2 : only_limits ? 0 : 1;
    return std::pair(tier, finding.ms.value_or(0));
  });
}

}  // namespace ampbench
