#include "harness/results/regressions.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace ampbench {
namespace {

Results noisy_run(std::mt19937& random, int cases, int rounds, double first_case_factor) {
  std::normal_distribution<double> noise(1, 0.02);
  Results results;
  for (int i = 0; i < cases; ++i) {
    std::vector<double> samples(static_cast<std::size_t>(rounds));
    for (double& sample : samples) sample = noise(random) * (i == 0 ? first_case_factor : 1);
    results.cases.push_back(
        {.spec = {.workload = "w", .batch = i + 1}, .parameters = i, .timing = Timing{summarise(samples)}});
  }
  return results;
}

double alarm_rate(int comparisons, int cases, int rounds, double factor, double threshold) {
  std::mt19937 random(static_cast<unsigned>(cases * rounds));
  int alarms = 0;
  for (int i = 0; i < comparisons; ++i) {
    const Results before = noisy_run(random, cases, rounds, 1);
    const Results after = noisy_run(random, cases, rounds, factor);
    alarms +=
        std::ranges::any_of(compare_runs({&before, 1}, {&after, 1}, threshold).shared, &CaseChange::regressed)
            ? 1
            : 0;
  }
  return static_cast<double>(alarms) / comparisons;
}

TEST(Regressions, TheRankTestGivesTheCountedChances) {
  // Of the 20 ways to order three and three, 1 is separated and 2 are at most one swap from it.
  EXPECT_DOUBLE_EQ(chance_of_ranking_higher({1, 2, 3}, {4, 5, 6}), 1.0 / 20);
  EXPECT_DOUBLE_EQ(chance_of_ranking_higher({1, 2, 4}, {3, 5, 6}), 2.0 / 20);
  EXPECT_DOUBLE_EQ(chance_of_ranking_higher({4, 5, 6}, {1, 2, 3}), 1);
  EXPECT_DOUBLE_EQ(chance_of_ranking_higher({1, 1, 1}, {1, 1, 1}), 1);
  EXPECT_DOUBLE_EQ(chance_of_ranking_higher({}, {1}), 1);
}

// With no threshold at all, so that the test of noise stands alone.
TEST(Regressions, AtMostOneComparisonInTwentyRaisesAFalseAlarm) {
  EXPECT_LE(alarm_rate(4000, 1, 10, 1, 0), 0.05);
  EXPECT_LE(alarm_rate(1000, 20, 10, 1, 0), 0.05);
  EXPECT_LE(alarm_rate(100, 300, 10, 1, 3), 0.05);
  EXPECT_LE(alarm_rate(200, 20, 40, 1, 3), 0.05);
}

TEST(Regressions, ATenPercentSlowdownIsCaughtHoweverManyCasesThereAre) {
  EXPECT_GE(alarm_rate(400, 1, 10, 1.1, 3), 0.95);
  EXPECT_GE(alarm_rate(100, 300, 10, 1.1, 3), 0.95);
  EXPECT_GE(alarm_rate(100, 20, 40, 1.1, 3), 0.95);
}

TEST(Regressions, ASureChangeUnderTheThresholdIsNone) { EXPECT_EQ(alarm_rate(50, 1, 200, 1.1, 15), 0); }

// From the table of critical values in the NIST/SEMATECH e-Handbook of Statistical Methods, 1.3.6.7.2.
TEST(RunNoise, StudentsQuantilesAreThePublishedOnes) {
  EXPECT_NEAR(student_quantile(0.05, 1), 6.314, 0.002);
  EXPECT_NEAR(student_quantile(0.025, 4), 2.776, 0.001);
  EXPECT_NEAR(student_quantile(0.001, 8), 4.501, 0.001);
  EXPECT_NEAR(student_quantile(0.01, 100), 2.364, 0.001);
}

// Each worker's steps take `code` times its machine's slowness, which the CPU's yardstick sees too.
Results run_on(const std::vector<double>& slowness, double code) {
  Timing timing;
  std::vector<double> samples;
  for (const double machine : slowness) {
    samples.insert(samples.end(), 10, code * machine);
    timing.workers.push_back({.rounds = 10, .yardstick = {.cpu_us = 100 * machine}});
  }
  timing.step_ms = summarise(samples);
  return {.platform = {.device = {.kind = "cpu"}}, .cases = {{.spec = {.workload = "w"}, .timing = timing}}};
}

CaseChange judged(const Results& before, const Results& after) {
  return compare_runs({&before, 1}, {&after, 1}, 3).shared.at(0);
}

TEST(RunNoise, ASlowerMachineIsNoRegression) {
  const CaseChange change = judged(run_on({1, 1.2, 1, 1.3, 1}, 1), run_on({1.3, 1.5, 1.3, 1.4, 1.6}, 1));
  EXPECT_EQ(change.step.value().verdict, Verdict::unclear);
  EXPECT_EQ(change.doubt, Doubt::machine);
}

TEST(RunNoise, SlowerCodeIsCaughtOnAFasterMachine) {
  const CaseChange change = judged(run_on({1.3, 1, 1.3, 1.4, 1.2}, 1), run_on({1, 1, 1.3, 1, 1}, 1.25));
  EXPECT_EQ(change.step.value().verdict, Verdict::slower);
  EXPECT_NEAR(change.own_percent.value(), 25, 3);
}

TEST(RunNoise, OtherWorkExcusesASlowdownButCannotCauseAGain) {
  const Results quiet = run_on({1, 1, 1, 1, 1}, 1);
  for (const double code : {2.0, 0.5}) {
    Results busy = run_on({1, 1, 1, 1, 1}, code);
    busy.other_work = {.cores = 1, .of_cores = 2};
    EXPECT_EQ(judged(quiet, busy).step.value().verdict, code > 1 ? Verdict::unclear : Verdict::faster);
  }
}

}  // namespace
}  // namespace ampbench
