// Medians, their intervals, and the ratios between two cases.
#pragma once

#include <optional>
#include <vector>

#include "harness/core/names.h"

namespace ampbench {

// Fewer rounds than this give no interval worth the name.
constexpr std::size_t kFewestRounds = 10;

// A median and its interval of 95% or more.
struct Stat {
  double median = 0, low = 0, high = 0;
  std::vector<double> samples;

  [[nodiscard]] double relative_half_width() const { return (high - low) / (2 * median); }
};

// One entry for each round; empty where the round was discarded.
using Rounds = std::vector<std::optional<double>>;
std::vector<double> kept(const Rounds& rounds);

double median_of(std::vector<double> samples);

// The geometric mean of those within a factor of two of the median. Where a machine switches between two
// speeds, it follows the share of each, and a median jumps.
double typical_of(const std::vector<double>& samples);

// From order statistics, so it assumes nothing of the noise's shape. Needs at least one sample.
Stat summarise(const std::vector<double>& samples);

enum class Verdict { faster, slower, same, unclear };
inline Spellings spellings(Verdict /*tag*/) { return {"verdict", {"faster", "slower", "same", "unclear"}}; }
Verdict verdict_of(const Stat& speedup);

// The baseline's time over the case's, round by round, so that drift cancels. Empty with too few pairs.
std::optional<Stat> paired_speedup(const Rounds& baseline, const Rounds& candidate);

// A speed-up stands beside two step times, and must not say otherwise than their `ratio`. Where that is
// outside its interval, or on the other side of 1, it becomes the speed-up, and the interval grows to hold
// it.
Stat agreeing_with(double ratio, Stat speedup);

// For cases that could not alternate. The interval spans both medians' intervals, and drift is not in it.
Stat unpaired_speedup(const Stat& baseline, const Stat& candidate);

}  // namespace ampbench
