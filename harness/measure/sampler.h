// Where a case's raw samples come from: steps in this process, or in another.
#pragma once

#include "harness/measure/clocks.h"

namespace ampbench {

struct RoundSample {
  double step_ms = 0;
  int skipped_steps = 0;             // In the block.
  std::optional<StepTotals> phases;  // Of one step. Empty if none was asked for, or one was skipped.
  double spent_ms = 0;               // What counts against the budget.
};

class Sampler {
 public:
  virtual ~Sampler() = default;

  // Steps that only NVTX watches. Returns their time.
  virtual double run_block(int steps) = 0;
  virtual void snapshot() = 0;
  virtual void restore() = 0;
  // By the loss scaler, since the case began. Only differences matter.
  virtual int skipped_steps() = 0;
  // From the snapshot: a block, then `phase_steps` under each of the two clocks that see phases.
  virtual RoundSample sample_round(int block_steps, int phase_steps) = 0;
};

// For a subject in this process. A block lies between two syncs.
class LocalSampler final : public Sampler {
 public:
  LocalSampler(Timebase& timebase, Steppable& subject)
      : timebase_(timebase), subject_(subject), in_flight_(timebase, totals_) {}

  double run_block(int steps) override;
  void snapshot() override;
  void restore() override { subject_.restore(); }
  int skipped_steps() override { return subject_.skipped_steps(); }
  RoundSample sample_round(int block_steps, int phase_steps) override;

 private:
  Timebase& timebase_;
  Steppable& subject_;
  StepTotals totals_{};
  InFlightClock in_flight_;
  int skipped_at_snapshot_ = 0;
};

}  // namespace ampbench
