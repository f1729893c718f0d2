#include "harness/measure/sampler.h"

namespace ampbench {

double LocalSampler::run_block(int steps) {
  MarkingClock clock;
  timebase_.synchronize();
  const double start = timebase_.host_ms();
  for (int i = 0; i < steps; ++i) clock.step(subject_);
  timebase_.synchronize();
  return timebase_.host_ms() - start;
}

void LocalSampler::snapshot() {
  subject_.snapshot();
  skipped_at_snapshot_ = subject_.skipped_steps();
}

RoundSample LocalSampler::sample_round(int block_steps, int phase_steps) {
  subject_.restore();
  const double block_ms = run_block(block_steps);
  RoundSample sample{.step_ms = block_ms / block_steps,
                     .skipped_steps = subject_.skipped_steps() - skipped_at_snapshot_,
                     .spent_ms = block_ms};
  if (sample.skipped_steps > 0 || phase_steps == 0) return sample;
  const double start = timebase_.host_ms();
  totals_ = {};
  SyncedClock synced(timebase_, totals_);
  for (int i = 0; i < phase_steps; ++i) synced.step(subject_);
  for (int i = 0; i < phase_steps; ++i) in_flight_.step(subject_);
  sample.spent_ms += timebase_.host_ms() - start;
  if (subject_.skipped_steps() == skipped_at_snapshot_) sample.phases = per_step(totals_, phase_steps);
  return sample;
}

}  // namespace ampbench
