// What changed between two saved runs.
#pragma once

#include "harness/results/results.h"

namespace ampbench {

// One-sided Mann-Whitney test: the chance that `after` would rank this high if nothing had changed.
double chance_of_ranking_higher(const std::vector<double>& before, const std::vector<double>& after);

struct TimeChange {
  double before_ms = 0, after_ms = 0;
  Verdict verdict = Verdict::same;  // `unclear` is past the threshold but within noise.
  [[nodiscard]] double percent() const { return before_ms > 0 ? 100 * (after_ms / before_ms - 1) : 0; }
};

struct CaseChange {
  const CaseResult* before = nullptr;
  const CaseResult* after = nullptr;
  std::optional<TimeChange> step;  // Absent unless both ran.
  ByPhase<TimeChange> phases;

  // A slower step, or a case that ran and no longer does. Phases only explain.
  [[nodiscard]] bool regressed() const {
    return step ? step->verdict == Verdict::slower : before->timing && !after->timing;
  }
};

// For the cases that are in both, with every axis, size and batch equal. The 5% risk of a false alarm is
// shared among them, so it holds for the whole comparison.
std::vector<CaseChange> compare_runs(const Results& before, const Results& after, double threshold_percent);

}  // namespace ampbench
