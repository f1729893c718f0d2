// A subject is a thing whose steps can be timed. This is all that the sweep knows of one.
#pragma once

#include <memory>

#include "harness/results/results.h"

namespace ampbench {

// A case that is warm, and ready for its rounds.
class TimedCase {
 public:
  virtual ~TimedCase() = default;

  virtual void round() = 0;
  [[nodiscard]] virtual const Rounds& rounds() const = 0;
  [[nodiscard]] virtual bool has_enough() const = 0;
  [[nodiscard]] virtual double budget_left_ms() const = 0;  // It goes below 0.
  // Completes the result that it was made with.
  virtual void conclude() = 0;
  // Adds what a profiler sees, once every case of the wave is timed. Throws Error if it cannot.
  virtual void record() = 0;
};

class Subject {
 public:
  virtual ~Subject() = default;

  // Fills in `result` as it goes, so that what it learnt survives its throwing Unsupported, OutOfMemory or
  // Error.
  virtual std::unique_ptr<TimedCase> load(CaseResult& result) = 0;
  // Whether the two can be loaded together, memory apart.
  [[nodiscard]] virtual bool can_alternate(const CaseSpec& /*one*/, const CaseSpec& /*other*/) const {
    return true;
  }
  // True where a profiler leaves this process slower for good.
  [[nodiscard]] virtual bool recording_spoils_timing() const { return false; }
};

}  // namespace ampbench
