// A step, and the clock that it tells of its phases.
#pragma once

#include <span>
#include <string>

#include "harness/core/phase.h"

namespace ampbench {

// Told of each part of a step as the host issues it. This one does nothing; harness/measure has the others.
class PhaseClock {
 public:
  virtual ~PhaseClock() = default;

  // A phase may come more than once in a step.
  template <class Work>
  void time(Phase phase, const Work& work) {
    begin_phase(phase);
    work();
    end_phase(phase);
  }

  // For a read that blocks the host until the device has caught up.
  template <class Work>
  void wait(const Work& work) {
    begin_wait();
    work();
    end_wait();
  }

  virtual void begin_phase(Phase /*phase*/) {}
  virtual void end_phase(Phase /*phase*/) {}
  virtual void begin_wait() {}
  virtual void end_wait() {}
  virtual void begin_layer(const std::string& /*name*/) {}
  virtual void end_layer() {}
};

// What the timing code drives: a Trainer, or a fake in its tests.
class Steppable {
 public:
  virtual ~Steppable() = default;
  virtual void step(PhaseClock& clock) = 0;
  virtual void snapshot() = 0;
  virtual void restore() = 0;
  // The device's count, which restore() winds back. Reading it waits for the device.
  virtual int skipped_steps() = 0;
  // Where there are any, the Phase that a clock is told of is a place in this list.
  [[nodiscard]] virtual std::span<const std::string> own_phases() const { return {}; }
};

}  // namespace ampbench
