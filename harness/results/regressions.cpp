#include "harness/results/regressions.h"

#include <algorithm>
#include <cmath>

namespace ampbench {
namespace {

constexpr double kFalseAlarmRisk = 0.05;
// Beyond this many pairs the normal curve serves; in the far tail it errs on the safe side.
constexpr std::size_t kMostExactPairs = 900;

// The share of orderings in which `after` wins at most `wins` pairs. Their counts are the coefficients of a
// Gaussian binomial, built a factor at a time.
double exact_tail(std::size_t m, std::size_t n, std::size_t wins) {
  std::vector<long double> counts(wins + 1);
  counts[0] = 1;
  long double orderings = 1;
  for (std::size_t i = 1; i <= m; ++i) {
    for (std::size_t u = wins; u >= n + i; --u) counts[u] -= counts[u - n - i];
    for (std::size_t u = i; u <= wins; ++u) counts[u] += counts[u - i];
    orderings *= static_cast<long double>(n + i) / static_cast<long double>(i);
  }
  long double total = 0;
  for (const long double count : counts) total += count;
  return static_cast<double>(total / orderings);
}

TimeChange time_change(const Stat& before, const Stat& after, double threshold_percent, double risk) {
  TimeChange change{before.samples.empty() ? before.median : median_of(before.samples),
                    after.samples.empty() ? after.median : median_of(after.samples)};
  if (std::abs(change.percent()) <= threshold_percent) return change;
  const bool slower = change.percent() > 0;
  const double chance = slower ? chance_of_ranking_higher(before.samples, after.samples)
                               : chance_of_ranking_higher(after.samples, before.samples);
  change.verdict = chance > risk ? Verdict::unclear : (slower ? Verdict::slower : Verdict::faster);
  return change;
}

}  // namespace

double chance_of_ranking_higher(const std::vector<double>& before, const std::vector<double>& after) {
  if (before.empty() || after.empty()) return 1;
  std::vector<double> sorted = before;
  std::ranges::sort(sorted);
  // A tie counts against the change.
  std::size_t losses = 0;
  for (const double sample : after)
    losses += static_cast<std::size_t>(sorted.end() - std::ranges::lower_bound(sorted, sample));
  const std::size_t pairs = before.size() * after.size();
  if (pairs <= kMostExactPairs)
    return exact_tail(std::min(before.size(), after.size()), std::max(before.size(), after.size()), losses);
  const double deviation =
      std::sqrt(static_cast<double>(pairs) * static_cast<double>(before.size() + after.size() + 1) / 12);
  return std::erfc((static_cast<double>(pairs) / 2 - static_cast<double>(losses) - 0.5) / deviation /
                   std::sqrt(2.0)) /
         2;
}

std::vector<CaseChange> compare_runs(const Results& before, const Results& after, double threshold_percent) {
  std::vector<CaseChange> changes;
  for (const CaseResult& now : after.cases) {
    const auto then = std::ranges::find_if(before.cases, [&](const CaseResult& other) {
      CaseSpec spec = other.spec;
      // A replay is known by its operations, whatever its file was called.
      if (!now.replay_digest.empty()) spec.workload = now.spec.workload;
      return other.parameters == now.parameters && other.replay_digest == now.replay_digest &&
             spec == now.spec;
    });
    if (then != before.cases.end()) changes.push_back({&*then, &now});
  }
  // A tenth is held back, so that the promise holds with room to spare.
  const double risk = 0.9 * kFalseAlarmRisk / static_cast<double>(changes.size());
  for (CaseChange& change : changes) {
    const auto& then = change.before->timing;
    const auto& now = change.after->timing;
    if (!then || !now) continue;
    change.step = time_change(then->step_ms, now->step_ms, threshold_percent, risk);
    if (!then->phases || !now->phases) continue;
    for (const auto& [phase, result] : *now->phases) {
      if (!then->phases->find(phase)) continue;
      change.phases[phase] = time_change(then->phases->find(phase)->synced_ms, result.synced_ms,
                                         threshold_percent, risk / kPhaseCount);
    }
  }
  return changes;
}

}  // namespace ampbench
