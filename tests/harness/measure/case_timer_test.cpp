#include "harness/measure/case_timer.h"

#include <gtest/gtest.h>

#include "harness/core/error.h"
#include "tests/harness/measure/fake_queue.h"

namespace ampbench {
namespace {

// Every time is a multiple of a power of two, so the expected values are exact.
std::vector<FakePhase> amp_step(bool reads_flag = true) {
  return {{Phase::forward, 2, 0.25, 4},
          {Phase::backward, 4, 0.25, 4},
          {Phase::scaler, 1, 0.25, 1, reads_flag},
          {Phase::optimizer, 1, 0.25, 2}};
}

// With no budget, a block is one step.
struct TimedFake {
  explicit TimedFake(std::vector<FakePhase> phases, const TimerSettings& settings = {.budget_ms = 0})
      : trainer(queue, std::move(phases)), sampler(queue, trainer), timer(sampler, settings) {}

  Timing measure() {
    timer.warm_up();
    while (!timer.has_enough()) timer.round();
    return timer.timing();
  }

  FakeQueue queue;
  FakeTrainer trainer;
  LocalSampler sampler;
  CaseTimer timer;
};
const TimerSettings kWithScaler{.budget_ms = 0, .has_scaler = true};

// Synced, device, host and waiting time.
using Split = std::array<double, 4>;
Split split_of(const Timing& timing, Phase which) {
  const PhaseResult& phase = timing.phases.value().at(which);
  return {phase.synced_ms.median, phase.device_ms, phase.host_ms, phase.wait_ms};
}

TEST(CaseTimer, SplitsEachPhaseIntoDeviceAndHostTime) {
  const Timing timing = TimedFake(amp_step(false)).measure();
  // The device idles only until a launch first reaches it: once in a step, but once in each synced phase.
  EXPECT_EQ(split_of(timing, Phase::forward), (Split{8.25, 8.25, 0.5, 0}));
  EXPECT_EQ(split_of(timing, Phase::backward), (Split{16.25, 16, 1, 0}));
  EXPECT_EQ(split_of(timing, Phase::scaler), (Split{1.25, 1, 0.25, 0}));
  EXPECT_EQ(split_of(timing, Phase::optimizer), (Split{2.25, 2, 0.25, 0}));
  EXPECT_EQ(timing.phases.value().entries.size(), 4);
  EXPECT_EQ(timing.step_ms.samples, std::vector<double>(10, 27.25));
  EXPECT_EQ(timing.outside_phases_ms, -0.75);
  EXPECT_FALSE(timing.launch_bound);
  for (const auto& [phase, result] : timing.phases.value()) EXPECT_FALSE(result.queue_full) << phase;
}

TEST(CaseTimer, ShowsThatASlowScalerIsTheHostWaitingForBackward) {
  const Timing timing = TimedFake(amp_step()).measure();
  // The host reads the flag after 7 launches, at 1.75 ms, and the device has it ready at 25.25 ms.
  EXPECT_EQ(split_of(timing, Phase::scaler), (Split{1.25, 1, 0.25, 23.5}));
  EXPECT_EQ(split_of(timing, Phase::optimizer), (Split{2.25, 2.25, 0.25, 0}));
  EXPECT_EQ(timing.step_ms.median, 27.5);
  EXPECT_FALSE(timing.launch_bound);
}

TEST(CaseTimer, AddsUpAPhaseThatComesTwice) {
  const Timing timing =
      TimedFake({{Phase::scaler, 1, 0.25, 1}, {Phase::optimizer, 1, 0.25, 2}, {Phase::scaler, 1, 0.25, 4}})
          .measure();
  EXPECT_EQ(split_of(timing, Phase::scaler), (Split{5.5, 5.25, 0.5, 0}));
}

TEST(CaseTimer, CallsACaseLaunchBoundWhenTheDeviceWaitsForTheHost) {
  const Timing timing = TimedFake({{Phase::forward, 512, 1.0 / 64, 1.0 / 512}}).measure();
  EXPECT_EQ(timing.phases.value().at(Phase::forward).host_ms, 8);
  EXPECT_FALSE(timing.phases.value().at(Phase::forward).queue_full);
  EXPECT_TRUE(timing.launch_bound);
}

TEST(CaseTimer, DoesNotTakeAFullQueueForALaunchBoundCase) {
  const Timing timing =
      TimedFake({{Phase::forward, 1024, 1.0 / 256, 1.0 / 16}, {Phase::backward, 4096, 1.0 / 256, 1.0 / 16}})
          .measure();
  const auto& phases = timing.phases.value();
  // Issuing takes 16 ms, but each launch has to wait for a place.
  EXPECT_NEAR(phases.at(Phase::backward).host_ms, 256, 4);
  EXPECT_TRUE(phases.at(Phase::backward).queue_full);
  EXPECT_FALSE(phases.at(Phase::forward).queue_full);
  EXPECT_FALSE(timing.launch_bound);
}

TEST(CaseTimer, TimesABlockBetweenTwoSyncsAndNoOthers) {
  TimedFake graph({{Phase::forward, 1, 0.25, 1}}, {.budget_ms = 400, .cycle = 3, .has_phases = false});
  const Timing timing = graph.measure();
  const int steps = timing.steps_per_block;
  EXPECT_GT(steps, 3);
  EXPECT_EQ(steps % 3, 0);
  EXPECT_DOUBLE_EQ(timing.step_ms.median, (0.25 + steps) / steps);
  EXPECT_FALSE(timing.phases.has_value());
  const int syncs = graph.queue.syncs;
  graph.timer.round();
  EXPECT_EQ(graph.queue.syncs - syncs, 2);
}

TEST(CaseTimer, SpendsItsBudgetOnTimedStepsAlone) {
  TimedFake fake({{Phase::forward, 1, 0, 10}}, {.budget_ms = 195, .has_phases = false});
  fake.timer.warm_up();
  while (fake.timer.budget_left_ms() > 0) fake.timer.round();
  EXPECT_EQ(fake.timer.rounds().size(), 20);
}

TEST(CaseTimer, StartsEveryRoundFromTheSnapshot) {
  TimedFake fake(amp_step());
  fake.timer.warm_up();
  const int warm = fake.trainer.state.steps;
  EXPECT_GT(warm, 0);
  for (int round = 0; round < 12; ++round) {
    fake.timer.round();
    // The first ten rounds add a synced step and one in flight.
    EXPECT_EQ(fake.trainer.state.steps - warm, round < 10 ? 3 : 1) << round;
  }
}

TEST(CaseTimer, LetsTheScaleSettleBeforeItMeasures) {
  TimedFake fake(amp_step(), kWithScaler);
  fake.trainer.overflows = [&] { return fake.trainer.state.skipped < 9; };
  const Timing timing = fake.measure();
  EXPECT_EQ(timing.warmup_skipped_steps, 9);
  EXPECT_EQ(timing.skipped_steps, 0);
  EXPECT_EQ(timing.discarded_blocks, 0);
}

TEST(CaseTimer, DiscardsABlockWithASkippedStep) {
  TimedFake fake(amp_step(), kWithScaler);
  fake.timer.warm_up();
  for (int round = 0; !fake.timer.has_enough(); ++round) {
    fake.trainer.overflows = [round] { return round == 2 || round == 5; };
    fake.timer.round();
  }
  const Timing timing = fake.timer.timing();
  EXPECT_EQ(fake.timer.rounds().size(), 12);
  EXPECT_EQ(fake.timer.rounds().at(2), std::nullopt);
  EXPECT_EQ(timing.discarded_blocks, 2);
  EXPECT_EQ(timing.skipped_steps, 2);
  EXPECT_EQ(timing.step_ms.samples, std::vector<double>(10, 27.5));
  EXPECT_EQ(timing.phases.value().at(Phase::optimizer).synced_ms.samples, std::vector<double>(10, 2.25));
}

TEST(CaseTimer, FailsWhenNoBlockIsClean) {
  TimedFake fake(amp_step(), kWithScaler);
  fake.trainer.overflows = [] { return true; };
  EXPECT_THROW(fake.measure(), Error);
  EXPECT_TRUE(kept(fake.timer.rounds()).empty());
}

}  // namespace
}  // namespace ampbench
