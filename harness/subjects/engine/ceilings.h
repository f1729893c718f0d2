// Measured peaks, for `devices --measure` and for the benchmark programs' share of them.
#pragma once

#include <map>

#include "harness/backend/backend.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

// The best rates that this device reaches, each measured when first asked for.
class Ceilings {
 public:
  Ceilings(Backend& backend, Size size) : backend_(backend), size_(size) {}

  double flops_per_s(Precision precision);  // Of a large square matmul.
  double bytes_per_s();                     // Of a copy far larger than the caches, read plus written.

 private:
  double best_seconds(const std::function<void()>& work);

  Backend& backend_;
  Size size_;
  std::map<Precision, double> flop_rates_;
  double byte_rate_ = 0;
};

}  // namespace ampbench
