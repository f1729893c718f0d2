// Evicts what the device's L2 cache holds, so that the next work reads from memory.
#pragma once

#include "harness/backend/backend.h"

namespace ampbench {

class CacheFlush {
 public:
  explicit CacheFlush(Backend& backend);

  void queue() const { overwrite_.run(nullptr); }

 private:
  std::unique_ptr<Planner> planner_;
  Buffer filler_;
  Plan overwrite_;
};

}  // namespace ampbench
