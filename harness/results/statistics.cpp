#include "harness/results/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ampbench {
namespace {

// The most samples that can be left off each end while the rest still cover the median 95% of the time.
std::size_t droppable_samples(std::size_t count) {
  const auto n = static_cast<double>(count);
  double log_term =
      -n * std::numbers::ln2;  // Of the binomial's term 0; as a logarithm, which cannot underflow.
  double tail = std::exp(log_term);
  for (std::size_t dropped = 0;; ++dropped) {
    const auto k = static_cast<double>(dropped);
    log_term += std::log((n - k) / (k + 1));
    tail += std::exp(log_term);
    if (tail > 0.025) return dropped;
  }
}

}  // namespace

std::vector<double> kept(const Rounds& rounds) {
  std::vector<double> samples;
  for (const auto& round : rounds) {
    if (round) samples.push_back(*round);
  }
  return samples;
}

double median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples.at((samples.size() - 1) / 2) + samples.at(samples.size() / 2)) / 2;
}

double typical_of(const std::vector<double>& samples) {
  const double median = median_of(samples);
  double sum = 0;
  int count = 0;
  for (const double sample : samples) {
    if (sample > 2 * median || 2 * sample < median) continue;
    sum += std::log(sample);
    ++count;
  }
  return std::exp(sum / count);
}

Stat summarise(const std::vector<double>& samples) {
  std::vector<double> sorted = samples;
  std::ranges::sort(sorted);
  const double median = median_of(sorted);
  const std::size_t dropped = droppable_samples(sorted.size());
  return {.median = median,
          .low = sorted[dropped],
          .high = sorted[sorted.size() - 1 - dropped],
          .samples = samples};
}

Verdict verdict_of(const Stat& speedup) {
  if (speedup.low >= 0.98 && speedup.high <= 1.02) return Verdict::same;
  if (speedup.low > 1) return Verdict::faster;
  return speedup.high < 1 ? Verdict::slower : Verdict::unclear;
}

std::optional<Stat> paired_speedup(const Rounds& baseline, const Rounds& candidate) {
  std::vector<double> ratios;
  for (std::size_t round = 0; round < std::min(baseline.size(), candidate.size()); ++round) {
    if (baseline[round] && candidate[round]) ratios.push_back(*baseline[round] / *candidate[round]);
  }
  if (ratios.size() < kFewestRounds) return std::nullopt;
  return summarise(ratios);
}

Stat agreeing_with(double ratio, Stat speedup) {
  if (ratio < speedup.low || ratio > speedup.high || (speedup.median - 1) * (ratio - 1) <= 0)
    speedup.median = ratio;
  speedup.low = std::min(speedup.low, ratio);
  speedup.high = std::max(speedup.high, ratio);
  return speedup;
}

Stat unpaired_speedup(const Stat& baseline, const Stat& candidate) {
  return {.median = baseline.median / candidate.median,
          .low = baseline.low / candidate.high,
          .high = baseline.high / candidate.low};
}

}  // namespace ampbench
