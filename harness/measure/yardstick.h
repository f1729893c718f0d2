// Fixed work that is timed among a sweep's rounds, so that a slower machine can be told from slower code.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/backend/backend.h"
#include "harness/results/timing.h"

namespace ampbench {

// It uses none of the libraries that a step does, or their regressions would pass for the machine's.
class YardstickTimer {
 public:
  // With no backend, or no room on it, only the CPU is timed.
  explicit YardstickTimer(Backend* backend = nullptr);

  Yardstick time();

 private:
  void work_on_cpu();
  void work_on_device();

  std::vector<std::uint32_t> words_;
  Backend* backend_;
  std::size_t copy_bytes_ = 0;
  Buffer halves_;
};

Yardstick typical_of(const std::vector<Yardstick>& readings);

}  // namespace ampbench
