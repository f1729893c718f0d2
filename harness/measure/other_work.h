// How much of the machine other programs use while we measure.
#pragma once

#include <sys/types.h>

#include "harness/core/stopwatch.h"
#include "harness/results/results.h"

namespace ampbench {

class OtherWorkMeter {
 public:
  // `ours` and its descendants are the run.
  explicit OtherWorkMeter(pid_t ours);

  // Notes who has the device open, besides that many processes of ours.
  void look_at(const DeviceInfo& device, int own_processes);
  // Since it was made. Empty if that is too short a time for the system's counters.
  [[nodiscard]] std::optional<OtherWork> read() const;

 private:
  pid_t ours_;
  Stopwatch running_;
  double others_at_start_s_;
  int gpu_processes_ = 0;
};

}  // namespace ampbench
