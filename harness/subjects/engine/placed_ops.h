// Single operations on a device, outside any model.
#pragma once

#include "harness/backend/backend.h"
#include "harness/backend/cost.h"

namespace ampbench {

struct OpList {
  std::vector<Op> timed;
  std::vector<Op> before;  // Run once: special inputs, and the forward that a backward needs.
  bool search = false;
  EngineRules rules;
  std::optional<double> wanted_flops;  // Where padding makes the operations do more.
};

// Operations with memory of their own, checked, on random inputs, and run once.
class PlacedOps {
 public:
  PlacedOps(Backend& backend, const OpList& ops);

  void run() const {
    for (const Plan& plan : plans_) plan.run(workspace_.get());
  }
  [[nodiscard]] Cost cost() const { return cost_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] Compilation compilation() const { return planner_->compilation(); }
  [[nodiscard]] std::string algorithm() const;  // Of a single operation that has one.

 private:
  void place(const Op& op, std::vector<Op>& fills);

  Backend& backend_;
  std::unique_ptr<Planner> planner_;
  std::vector<Buffer> buffers_;
  Buffer workspace_;
  std::vector<Plan> plans_;
  Cost cost_;
  std::size_t bytes_ = 0;
};

}  // namespace ampbench
