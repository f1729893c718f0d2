// Times a subject's cases in alternating rounds.
#pragma once

#include "harness/measure/subject.h"
#include "harness/measure/yardstick.h"

namespace ampbench {

struct SweepPlan {
  std::vector<CaseSpec> cases;
  std::vector<std::size_t> wanted;      // Indices of the cases to report.
  std::vector<std::size_t> measured;    // Cases that are finished, and that may serve as baselines.
  bool record = false;                  // A profiler's pass over each case, once it has been timed.
  bool against_first = false;           // The first case is every other's baseline.
  YardstickTimer* yardstick = nullptr;  // Timed between each two rounds.
};

class SweepObserver {
 public:
  virtual ~SweepObserver() = default;
  // The device is about to work on this case, which takes the blame if the process dies.
  virtual void working_on(std::size_t index) = 0;
  virtual void progress(const std::string& text) = 0;
  // A case comes a second time with its activity, so that a crash while recording loses no timing.
  virtual void finished(std::size_t index, const CaseResult& result) = 0;
};

// Cases that share a baseline run the same rounds, and are reported as those end. Where they cannot all be
// loaded together, they go in waves, each case with its baseline if that fits. If recording spoils the
// process for timing, this then returns, and leaves later waves to another. Throws DeviceLost, or Interrupted
// once the cases with enough rounds are reported.
void sweep(Subject& subject, const SweepPlan& plan, SweepObserver& observer);

}  // namespace ampbench
