// Times what FP8 adds to a step: finding each tensor's largest magnitude, and quantising it.
#pragma once

#include "harness/training/trainer.h"

namespace ampbench {

// It runs forward and backward with events around those operations alone, so they meet the caches as a step
// leaves them. Where the CPU is the limit, the wait for their launches is in their time.
class ScalingClock {
 public:
  ScalingClock(Backend& backend, Trainer& trainer);

  void time_pass();
  [[nodiscard]] double median_ms() const;

 private:
  // Returns how many events it has recorded, in pairs.
  std::size_t run_marked(const Program& program, std::size_t events);

  Backend& backend_;
  Trainer& trainer_;
  std::unique_ptr<EventSet> events_;
  std::vector<double> samples_;
};

}  // namespace ampbench
