#include "harness/results/timing.h"

#include <algorithm>

namespace ampbench {
namespace {

// The launch queue holds about a thousand launches, and none takes under 2 microseconds.
constexpr double kFullQueueBacklogMs = 2;

PhaseResult phase_result(const std::vector<StepTotals>& rounds, std::size_t phase) {
  const auto samples = [&](double PhaseTotals::*field) {
    std::vector<double> values;
    for (const StepTotals& round : rounds) values.push_back(round[phase].*field);
    return values;
  };
  const auto median = [&](double PhaseTotals::*field) { return median_of(samples(field)); };
  PhaseResult result{summarise(samples(&PhaseTotals::synced)), median(&PhaseTotals::device),
                     median(&PhaseTotals::host), median(&PhaseTotals::wait)};
  // With a long backlog, the host is being held back if it issues slower than into an empty queue, or no
  // faster than the device runs.
  const bool slowed = result.host_ms > 1.5 * median(&PhaseTotals::drained_host) + 0.2;
  const bool paced = result.host_ms > std::max(kFullQueueBacklogMs, result.device_ms / 2);
  result.queue_full = median(&PhaseTotals::backlog) > kFullQueueBacklogMs && (slowed || paced);
  return result;
}

}  // namespace

StepTotals per_step(StepTotals totals, int steps) {
  for (PhaseTotals& total : totals) {
    for (double* ms :
         {&total.synced, &total.drained_host, &total.device, &total.host, &total.wait, &total.backlog})
      *ms /= steps;
  }
  return totals;
}

Timing timing_from(const CaseSamples& samples) {
  const std::vector<double> steps = kept(samples.rounds);
  Timing timing{.step_ms = summarise(steps),
                .steps_per_block = samples.steps_per_block,
                .discarded_blocks = static_cast<int>(samples.rounds.size() - steps.size()),
                .skipped_steps = samples.skipped_steps,
                .warmup_skipped_steps = samples.warmup_skipped_steps};
  if (samples.phase_rounds.empty()) return timing;
  auto& phases = timing.phases.emplace();
  double synced_ms = 0;
  double host_ms = 0;
  for (std::size_t i = 0; i < kPhaseCount; ++i) {
    if (std::ranges::none_of(samples.phase_rounds, [&](const StepTotals& round) { return round[i].ran; }))
      continue;
    const PhaseResult& phase = phases[static_cast<Phase>(i)] = phase_result(samples.phase_rounds, i);
    synced_ms += phase.synced_ms.median;
    host_ms += phase.host_ms;
  }
  timing.outside_phases_ms = timing.step_ms.median - synced_ms;
  // A busy host proves nothing alone, since a full queue looks the same. The device must also be keeping up.
  std::vector<double> backlogs;
  for (const StepTotals& round : samples.phase_rounds) {
    backlogs.push_back(std::ranges::max(round, {}, &PhaseTotals::backlog).backlog);
  }
  const bool any_full =
      std::ranges::any_of(phases, [](const auto& entry) { return entry.second.queue_full; });
  timing.launch_bound =
      !any_full && host_ms > 0.6 * timing.step_ms.median && median_of(backlogs) < 0.5 * timing.step_ms.median;
  return timing;
}

}  // namespace ampbench
