// Samples steps that each begin with a cold L2 cache.
#pragma once

#include "harness/measure/cache_flush.h"
#include "harness/measure/sampler.h"

namespace ampbench {

// A step's time is the device's, between two events, since a flush lies between each two steps.
class ColdSampler final : public Sampler {
 public:
  ColdSampler(Backend& backend, const CacheFlush& flush, Steppable& subject);

  double run_block(int steps) override;  // With the flushes, so that a block's length can be judged.
  void snapshot() override {}
  void restore() override {}
  int skipped_steps() override { return 0; }
  RoundSample sample_round(int block_steps, int phase_steps) override;

 private:
  double cold_step_ms();

  Backend& backend_;
  const CacheFlush& flush_;
  Steppable& subject_;
  std::unique_ptr<EventSet> events_;
  StepTotals totals_{};
  InFlightClock in_flight_;
};

}  // namespace ampbench
