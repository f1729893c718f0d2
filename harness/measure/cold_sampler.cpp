#include "harness/measure/cold_sampler.h"

namespace ampbench {

ColdSampler::ColdSampler(Backend& backend, const CacheFlush& flush, Steppable& subject)
    : backend_(backend),
      flush_(flush),
      subject_(subject),
      events_(backend.make_events(2)),
      in_flight_(backend, totals_) {}

// No sync after the flush: the step is launched while that runs, which keeps launch latency out of its time.
double ColdSampler::cold_step_ms() {
  flush_.queue();
  events_->record(0);
  MarkingClock().step(subject_);
  events_->record(1);
  backend_.synchronize();
  return events_->milliseconds(0, 1);
}

double ColdSampler::run_block(int steps) {
  const double start = backend_.host_ms();
  for (int i = 0; i < steps; ++i) cold_step_ms();
  return backend_.host_ms() - start;
}

RoundSample ColdSampler::sample_round(int block_steps, int phase_steps) {
  constexpr double kShortestMs = 1e-6;  // Two events with nothing between them can have one time.
  const double start = backend_.host_ms();
  double total_ms = 0;
  for (int i = 0; i < block_steps; ++i) total_ms += cold_step_ms();
  RoundSample sample{.step_ms = std::max(kShortestMs, total_ms / block_steps)};
  totals_ = {};
  SyncedClock synced(backend_, totals_);
  for (int i = 0; i < phase_steps; ++i) {
    flush_.queue();
    synced.step(subject_);
    flush_.queue();
    in_flight_.step(subject_);
  }
  if (phase_steps > 0) sample.phases = per_step(totals_, phase_steps);
  sample.spent_ms = backend_.host_ms() - start;
  return sample;
}

}  // namespace ampbench
