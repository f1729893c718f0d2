// The three ways to watch a step.
#pragma once

#include <array>

#include "harness/backend/backend.h"
#include "harness/measure/nvtx.h"
#include "harness/results/timing.h"

namespace ampbench {

// Marks with NVTX, and times nothing.
class MarkingClock : public PhaseClock {
 public:
  virtual void step(Steppable& subject);

  void begin_phase(Phase phase) override;
  void end_phase(Phase /*phase*/) override { nvtx::pop(); }
  void begin_layer(const std::string& name) override { nvtx::push(name); }
  void end_layer() override { nvtx::pop(); }

 private:
  std::span<const std::string> own_phases_;
};

// Each phase between two device syncs.
class SyncedClock final : public MarkingClock {
 public:
  SyncedClock(Timebase& timebase, StepTotals& totals) : timebase_(timebase), totals_(totals) {}
  void begin_phase(Phase phase) override;
  void end_phase(Phase phase) override;

 private:
  Timebase& timebase_;
  StepTotals& totals_;
  double start_ = 0;
};

// From a drained queue, with an event at each boundary and no sync of its own inside the step.
class InFlightClock final : public MarkingClock {
 public:
  InFlightClock(Timebase& timebase, StepTotals& totals);
  void step(Steppable& subject) override;
  void begin_phase(Phase phase) override;
  void end_phase(Phase phase) override;
  void begin_wait() override { wait_start_ = timebase_.host_ms(); }
  void end_wait() override { waited_ += timebase_.host_ms() - wait_start_; }

 private:
  static constexpr std::size_t kMostIntervals = kMostPhases;
  struct Interval {
    Phase phase;
    double host_end;
  };

  Timebase& timebase_;
  StepTotals& totals_;
  std::unique_ptr<EventSet> events_;
  std::array<Interval, kMostIntervals> intervals_{};
  std::size_t count_ = 0;
  double start_ = 0, wait_start_ = 0, waited_ = 0;
};

}  // namespace ampbench
