// Times single operations. Unlike a training step, they are short enough to flush the cache for, and to queue
// whole before the device starts.
#pragma once

#include "harness/measure/cache_flush.h"

namespace ampbench {

struct OpTiming {
  bool cold_l2 = false;
  bool hold_queue = false;  // Leaves out the launch latency.
};

class OpTimer {
 public:
  OpTimer(Backend& backend, OpTiming timing);

  // The device's milliseconds for one run. Run `work` once before, since loading a kernel would block a held
  // queue.
  double time(const std::function<void()>& work);

 private:
  Backend& backend_;
  OpTiming timing_;
  std::unique_ptr<EventSet> events_;
  std::optional<CacheFlush> flush_;
};

}  // namespace ampbench
