// A model on a device: its memory, and a plan for each operation.
#pragma once

#include <map>

#include "harness/backend/backend.h"
#include "harness/core/phase_clock.h"
#include "harness/training/algorithm_search.h"
#include "harness/training/memory_plan.h"

namespace ampbench {

class Executable {
 public:
  // Throws OutOfMemory before allocating if the model cannot fit, and Unsupported if an operation has no
  // plan.
  Executable(Backend& backend, const Model& model, const Tensors& kept, const EngineRules& rules = {});

  void run(const Program& program, PhaseClock& clock) const;
  // For a caller that looks at tensors between operations. `index` counts across the program's segments.
  void run_op(const Program& program, std::size_t index) const {
    plans_.at(&program).at(index).run(workspace_.get());
  }

  // Two ways to choose the convolutions' plans. Both overwrite the weights.
  void settle_on_heuristic();                   // The first engine that really runs.
  std::vector<SearchCost> search_algorithms();  // The fastest. Returns the cost for each input size.
  [[nodiscard]] const std::vector<ConvolutionRecord>& convolutions() const { return convolutions_; }
  // The type that each layer computes in, as its plans have it.
  std::map<std::string, std::string> layer_types();

  [[nodiscard]] Compilation compilation() const { return planner_->compilation(); }

  void require_graph_support();

  // Checks each distinct library plan at its real shape, and throws on a mismatch. It overwrites the weights.
  void check_plans();

  [[nodiscard]] std::byte* state() const { return block_.get(); }
  [[nodiscard]] std::size_t state_bytes() const { return memory_.state_bytes; }
  [[nodiscard]] std::size_t peak_bytes() const {
    return memory_.total_bytes + workspace_bytes_ + planner_->held_bytes();
  }

 private:
  struct Placed {
    const Op& op;
    Plan& plan;
    const std::string& layer;
    int input_size;
  };
  void for_each_plan(const std::function<void(const Placed&)>& visit);
  void allocate_workspace();

  Backend& backend_;
  const Model& model_;
  MemoryPlan memory_;
  Buffer block_, workspace_;
  std::size_t workspace_bytes_ = 0;
  std::unique_ptr<Planner> planner_;
  std::vector<ConvolutionRecord> convolutions_;
  std::map<const Program*, std::vector<Plan>> plans_;  // In the order of the program's operations.
};

}  // namespace ampbench
