// What changed between two saved runs, or two sets of them.
#pragma once

#include <span>

#include "harness/results/run_noise.h"

namespace ampbench {

// One-sided Mann-Whitney test: the chance that `after` would rank this high if nothing had changed.
double chance_of_ranking_higher(const std::vector<double>& before, const std::vector<double>& after);

struct TimeChange {
  double before_ms = 0, after_ms = 0;
  Verdict verdict = Verdict::same;
  [[nodiscard]] double percent() const { return before_ms > 0 ? 100 * (after_ms / before_ms - 1) : 0; }
};

// Why a verdict is `unclear`.
enum class Doubt { noise, machine, busy };
inline Spellings spellings(Doubt /*tag*/) { return {"doubt", {"noise", "machine", "busy"}}; }

struct CaseChange {
  Timed before{}, after{};         // The first of each side's.
  std::optional<TimeChange> step;  // Absent unless both ran.
  // The change less the machine's part, and the least that would be beyond noise. The first release's files
  // give neither.
  std::optional<double> own_percent, noise_percent;
  std::optional<Doubt> doubt;
  bool noise_is_assumed = false;
  ByPhase<TimeChange> phases;  // Those that explain the step's change.

  [[nodiscard]] bool stopped_running() const { return before.result->timing && !after.result->timing; }
  [[nodiscard]] bool regressed() const { return step ? step->verdict == Verdict::slower : stopped_running(); }
};

struct RunChanges {
  std::vector<CaseChange> shared;  // With every axis, size and batch equal.
  std::vector<Timed> only_before, only_after;
};

// The 5% risk of a false alarm is divided among the cases, so it holds for the whole comparison.
RunChanges compare_runs(std::span<const Results> before, std::span<const Results> after,
                        double threshold_percent);

}  // namespace ampbench
