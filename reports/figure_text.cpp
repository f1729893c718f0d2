#include "reports/figure_text.h"

#include <cmath>

namespace ampbench {

std::string tensor_core_text(const timeline::Usage& usage) {
  if (const auto share = usage.tensor_core_share()) return fmt::format("{:.0f}%", 100 * *share);
  return usage.unknown_ms > 0 ? "?" : "-";
}

std::string speedup_text(const Speedup& speedup) {
  if (speedup.low == speedup.high) return fmt::format("{:.2f}x", speedup.median);
  return fmt::format("{:.2f}x [{:.2f}, {:.2f}]", speedup.median, speedup.low, speedup.high);
}

std::string loss_text(const CaseResult& result) {
  if (!result.loss_first) return "";
  return fmt::format("{:#.5g}", *result.loss_first) +
         (result.loss_last ? fmt::format(" → {:#.5g}", *result.loss_last) : "");
}

std::string payback_text(const SearchResult& search) {
  return search.payback_steps ? std::to_string(*search.payback_steps) : "never";
}

std::string memory_change_text(const CaseResult& before, const CaseResult& after) {
  if (!before.peak_bytes || !after.peak_bytes) return "";
  const double change =
      100 * (static_cast<double>(*after.peak_bytes) / static_cast<double>(*before.peak_bytes) - 1);
  return std::abs(change) >= 1
             ? fmt::format(", with {:.0f}% {} memory", std::abs(change), change < 0 ? "less" : "more")
             : "";
}

}  // namespace ampbench
