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
  PhaseResult result{.synced_ms = summarise(samples(&PhaseTotals::synced)),
                     .device_ms = median(&PhaseTotals::device),
                     .host_ms = median(&PhaseTotals::host),
                     .wait_ms = median(&PhaseTotals::wait)};
  // With a long backlog, the host is being held back if it issues slower than into an empty queue, or no
  // faster than the device runs.
  const bool slowed = result.host_ms > 1.5 * median(&PhaseTotals::drained_host) + 0.2;
  const bool paced = result.host_ms > std::max(kFullQueueBacklogMs, result.device_ms / 2);
  result.queue_full = median(&PhaseTotals::backlog) > kFullQueueBacklogMs && (slowed || paced);
  return result;
}

Stat pooled(const Stat& some, const Stat& more) {
  std::vector<double> samples = some.samples;
  samples.insert(samples.end(), more.samples.begin(), more.samples.end());
  return summarise(samples);
}

// Of the other clocks only each worker's median is left, so those are averaged by their rounds.
void add_to_phase(PhaseResult& phase, const PhaseResult& more) {
  phase.synced_ms = pooled(phase.synced_ms, more.synced_ms);
  const double share = static_cast<double>(more.synced_ms.samples.size()) /
                       static_cast<double>(phase.synced_ms.samples.size());
  for (const auto figure : {&PhaseResult::device_ms, &PhaseResult::host_ms, &PhaseResult::wait_ms})
    phase.*figure += share * (more.*figure - phase.*figure);
}

}  // namespace

std::vector<std::vector<double>> Timing::samples_by_worker() const {
  std::vector<std::vector<double>> lists;
  auto next = step_ms.samples.begin();
  for (const WorkerShare& worker : workers) {
    if (worker.rounds == 0 || worker.rounds > static_cast<std::size_t>(step_ms.samples.end() - next)) break;
    lists.emplace_back(next, next + static_cast<std::ptrdiff_t>(worker.rounds));
    next += static_cast<std::ptrdiff_t>(worker.rounds);
  }
  const bool adds_up = !lists.empty() && lists.size() == workers.size() && next == step_ms.samples.end();
  if (adds_up) return lists;
  return {step_ms.samples.empty() ? std::vector{step_ms.median} : step_ms.samples};
}

void Timing::add(const Timing& more) {
  step_ms = pooled(step_ms, more.step_ms);
  workers.insert(workers.end(), more.workers.begin(), more.workers.end());
  discarded_blocks += more.discarded_blocks;
  skipped_steps += more.skipped_steps;
  if (!phases || !more.phases) return;
  outside_phases_ms = step_ms.median;
  for (auto& [name, phase] : phases->entries) {
    if (const PhaseResult* again = more.phases->find(name)) add_to_phase(phase, *again);
    *outside_phases_ms -= phase.synced_ms.median;
  }
}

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
  for (std::size_t i = 0; i < kMostPhases; ++i) {
    if (std::ranges::none_of(samples.phase_rounds, [&](const StepTotals& round) { return round[i].ran; }))
      continue;
    const std::string name =
        samples.own_phases.empty() ? name_of(static_cast<Phase>(i)) : samples.own_phases[i];
    const PhaseResult& phase = phases[name] = phase_result(samples.phase_rounds, i);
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
