#include "harness/measure/case_timer.h"

#include <algorithm>
#include <cmath>

#include "harness/core/error.h"
#include "harness/core/interrupt.h"

namespace ampbench {
namespace {

// Well under the scaler's interval of 2000, so that the scale cannot grow, and overflow, inside a round.
constexpr double kLongestBlock = 400;
constexpr int kMostSettlingTries = 20;
constexpr std::size_t kMostDiscards = 20;

}  // namespace

int CaseTimer::whole_cycles(double steps) const {
  return settings_.cycle *
         static_cast<int>(std::ceil(std::clamp(steps, 1.0, kLongestBlock) / settings_.cycle));
}

void CaseTimer::warm_up() {
  std::optional<nvtx::Range> range;
  if (settings_.marks_stages) range.emplace(nvtx::Stage::warm_up);
  // Short blocks give more rounds, and pairs that lie closer in time. The two syncs cost microseconds.
  const double block_ms = std::min(settings_.budget_ms / 40, 25.0);
  int& steps = samples_.steps_per_block;
  steps = settings_.cycle;
  for (int estimate = 0; estimate < 2; ++estimate) {
    steps = whole_cycles(block_ms * steps / std::max(sampler_.run_block(steps), 1e-6));
  }
  phase_steps_ = whole_cycles(steps / 4.0);

  // Rounds repeat exactly, so rehearse one. If it skips a step, go on from the lower scale.
  for (int attempt = 0; attempt < kMostSettlingTries; ++attempt) {
    throw_if_interrupted();
    sampler_.snapshot();
    samples_.warmup_skipped_steps = sampler_.skipped_steps();
    if (!settings_.has_scaler) return;
    sampler_.restore();
    sampler_.run_block(steps + (settings_.has_phases ? 2 * phase_steps_ : 0));
    if (sampler_.skipped_steps() == samples_.warmup_skipped_steps) return;
  }
}

void CaseTimer::round() {
  std::optional<nvtx::Range> range;
  if (settings_.marks_stages) range.emplace(nvtx::Stage::measure);
  const bool needs_phases = settings_.has_phases && samples_.phase_rounds.size() < settings_.fewest_rounds;
  const RoundSample sample = sampler_.sample_round(samples_.steps_per_block, needs_phases ? phase_steps_ : 0);
  spent_ms_ += sample.spent_ms;
  // A skipped step is cheaper than a real one, so its whole block goes.
  samples_.skipped_steps += sample.skipped_steps;
  samples_.rounds.push_back(sample.skipped_steps == 0 ? std::optional(sample.step_ms) : std::nullopt);
  if (sample.phases) samples_.phase_rounds.push_back(*sample.phases);
  if (!has_enough() && rounds().size() >= kFewestRounds + kMostDiscards) {
    throw Error(
        "FP16 gradients kept overflowing, so too few of {} blocks were clean; lower the learning rate, or "
        "use bf16",
        rounds().size());
  }
}

bool CaseTimer::has_enough() const {
  return kept(rounds()).size() >= settings_.fewest_rounds &&
         (!settings_.has_phases || samples_.phase_rounds.size() >= settings_.fewest_rounds);
}

}  // namespace ampbench
