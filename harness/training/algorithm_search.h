// The equivalent of cudnn.benchmark: time a convolution's candidate plans and keep the fastest.
#pragma once

#include <map>

#include "harness/backend/backend.h"
#include "harness/results/search.h"

namespace ampbench {

struct SearchCost {
  double build_ms = 0, trial_ms = 0, compile_ms = 0;  // No one of them holds another.
};

class AlgorithmSearch {
 public:
  AlgorithmSearch(Backend& backend, Planner& planner)
      : backend_(backend), planner_(planner), events_(backend.make_events(2)) {}

  // Replaces `plan`, which is the heuristic's, and fills in the record. A shape is searched once, and that
  // overwrites the operation's tensors.
  void improve(const Op& op, Plan& plan, ConvolutionRecord& record, SearchCost& cost);

 private:
  struct Outcome {
    std::size_t winner = 0;
    double heuristic_ms = 0, winner_ms = 0;
    int candidates = 0;
  };
  Outcome search(const Op& op, SearchCost& cost);
  // The median of `runs` after a warm-up. Empty if the plan cannot run here.
  std::optional<double> trial(const Plan& plan, int runs);

  Backend& backend_;
  Planner& planner_;
  std::unique_ptr<EventSet> events_;
  std::map<std::string, Outcome> outcomes_;
  Buffer workspace_;
  std::size_t workspace_bytes_ = 0;
};

inline AlgorithmChoice choice_of(const Plan& plan, std::optional<double> ms = {}) {
  return {.algorithm = plan.algorithm,
          .ms = ms,
          .workspace_bytes = plan.workspace_bytes,
          .tensor_cores = plan.tensor_cores,
          .compiled = plan.compiled,
          .stands_in = plan.stands_in};
}

}  // namespace ampbench
