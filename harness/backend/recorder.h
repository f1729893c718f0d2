// How a backend gives a timeline of its own work.
#pragma once

#include <chrono>

#include "harness/timeline/timeline.h"

namespace ampbench {

// Watches a device for as long as it lives. This one serves a device that is the host, and so sees nothing.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // On the clock that the events use.
  virtual timeline::Nanos now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  // The calls and GPU work since the last time. Synchronize first.
  virtual timeline::Timeline take() { return {.origin = timeline::Origin::ampbench}; }
};

}  // namespace ampbench
