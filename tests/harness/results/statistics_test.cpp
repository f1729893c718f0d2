#include "harness/results/statistics.h"

#include <cmath>
#include <numeric>
#include <random>

#include "tests/harness/property.h"

namespace ampbench {
namespace {

constexpr int kTrials = 2000;

// The share of trials with this verdict. Each time has 2% noise, and each round a drift that both cases
// share.
double share_called(Verdict verdict, double true_speedup, int rounds, double drift = 0) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  int count = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    Rounds baseline;
    Rounds candidate;
    for (int round = 0; round < rounds; ++round) {
      const double pace = std::exp(drift * normal(random));
      baseline.emplace_back(pace * true_speedup * (1 + 0.02 * normal(random)));
      candidate.emplace_back(pace * (1 + 0.02 * normal(random)));
    }
    count += verdict_of(paired_speedup(baseline, candidate).value()) == verdict ? 1 : 0;
  }
  return static_cast<double>(count) / kTrials;
}

// The largest rank r with P(Binomial(n, 1/2) < r) <= 2.5%, as in any table of the sign test.
TEST(Interval, HasTheRanksOfTheBinomialTable) {
  for (const auto& [count, rank] : std::vector<std::pair<int, int>>{{6, 1},
                                                                    {9, 2},
                                                                    {10, 2},
                                                                    {12, 3},
                                                                    {15, 4},
                                                                    {17, 5},
                                                                    {20, 6},
                                                                    {30, 10},
                                                                    {50, 18},
                                                                    {100, 40},
                                                                    {1000, 469}}) {
    std::vector<double> samples(count);
    std::iota(samples.rbegin(), samples.rend(), 1);
    const Stat stat = summarise(samples);
    EXPECT_EQ(stat.median, (count + 1) / 2.0);
    EXPECT_EQ(stat.low, rank) << count;
    EXPECT_EQ(stat.high, count + 1 - rank) << count;
  }
}

TEST(Interval, CoversTheMedianOfSkewedNoise) {
  std::mt19937 random(2);
  std::exponential_distribution<double> noise;
  for (const int count : {10, 20, 40}) {
    int covered = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<double> samples(count);
      for (double& sample : samples) sample = noise(random);
      const Stat stat = summarise(samples);
      covered += stat.low <= std::log(2) && std::log(2) <= stat.high ? 1 : 0;
    }
    EXPECT_GE(covered, 0.95 * kTrials) << count;
    EXPECT_LE(covered, 0.99 * kTrials) << count;
  }
}

TEST(Interval, HoldsTheMedianInAnyOrderAndIgnoresAnOutlier) {
  expect_property([] {
    std::vector<double> samples(any_between(10, 60));
    for (double& sample : samples) sample = any_between(1, 1000);
    const Stat stat = summarise(samples);
    RC_ASSERT(stat.low <= stat.median);
    RC_ASSERT(stat.median <= stat.high);
    RC_ASSERT(stat.samples == samples);
    std::ranges::reverse(samples);
    *std::ranges::max_element(samples) = 1e9;
    const Stat other = summarise(samples);
    RC_ASSERT(std::tie(other.low, other.median, other.high) == std::tie(stat.low, stat.median, stat.high));
  });
}

TEST(Speedup, CatchesATenthUnderTwoPercentNoise) {
  EXPECT_GE(share_called(Verdict::faster, 1.1, 10), 0.95);
  EXPECT_GE(share_called(Verdict::slower, 1 / 1.1, 10), 0.95);
}

TEST(Speedup, CatchesItThroughLargerDrift) { EXPECT_GE(share_called(Verdict::faster, 1.1, 10, 0.3), 0.95); }

TEST(Speedup, RarelyCallsADifferenceThatIsNotThere) {
  for (const int rounds : {10, 20}) {
    EXPECT_LE(share_called(Verdict::faster, 1, rounds) + share_called(Verdict::slower, 1, rounds), 0.05);
  }
  EXPECT_GE(share_called(Verdict::same, 1, 60), 0.95);
}

TEST(Speedup, PairsRoundsAcrossDiscardedOnes) {
  expect_property([] {
    Rounds baseline;
    Rounds candidate;
    std::size_t pairs = 0;
    for (int round = any_between(5, 25); round > 0; --round) {
      const double time = any_between(1, 1000);
      baseline.push_back(any_between(0, 5) > 0 ? std::optional(2 * time) : std::nullopt);
      candidate.push_back(any_between(0, 5) > 0 ? std::optional(time) : std::nullopt);
      pairs += baseline.back() && candidate.back() ? 1 : 0;
    }
    const auto speedup = paired_speedup(baseline, candidate);
    RC_ASSERT(speedup.has_value() == (pairs >= 10));
    if (speedup) RC_ASSERT(speedup->samples == std::vector<double>(pairs, 2));
  });
}

TEST(Speedup, UnpairedSpansBothIntervals) {
  const Stat speedup = unpaired_speedup({12, 10, 16}, {4, 2, 5});
  EXPECT_EQ(speedup.median, 3);
  EXPECT_EQ(speedup.low, 2);
  EXPECT_EQ(speedup.high, 8);
}

TEST(Speedup, IsTheSameInsideTwoPercentEvenIfItExcludesOne) {
  EXPECT_EQ(verdict_of({1.01, 1.005, 1.019}), Verdict::same);
  EXPECT_EQ(verdict_of({0.99, 0.981, 0.995}), Verdict::same);
  EXPECT_EQ(verdict_of({1.01, 1.005, 1.021}), Verdict::faster);
  EXPECT_EQ(verdict_of({0.99, 0.979, 0.995}), Verdict::slower);
  EXPECT_EQ(verdict_of({1.2, 1, 1.4}), Verdict::unclear);
  EXPECT_EQ(verdict_of({0.9, 0.8, 1}), Verdict::unclear);
}

TEST(Speedups, NeverContradictTheirStepTimes) {
  const Stat across = agreeing_with(0.0123 / 0.0106, {.median = 0.83, .low = 0.8, .high = 0.9});
  EXPECT_NEAR(across.median, 1.160, 0.001);
  EXPECT_EQ(verdict_of(across), Verdict::unclear);
  EXPECT_EQ(agreeing_with(1.52, {.median = 1.5, .low = 1.4, .high = 1.6}).median, 1.5);
  EXPECT_EQ(agreeing_with(0.99, {.median = 1.01, .low = 0.9, .high = 1.1}).median, 0.99);
}

}  // namespace
}  // namespace ampbench
