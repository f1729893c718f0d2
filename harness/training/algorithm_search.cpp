#include "harness/training/algorithm_search.h"

#include <algorithm>
#include <cmath>

#include "harness/backend/check/plan_check.h"
#include "harness/core/error.h"
#include "harness/core/stopwatch.h"

namespace ampbench {
namespace {

constexpr std::size_t kMostCandidates = 10;  // PyTorch's benchmark_limit.

}  // namespace

std::optional<double> AlgorithmSearch::trial(const Plan& plan, int runs) {
  std::vector<double> times;
  const bool outgrown = plan.workspace_bytes > workspace_bytes_;
  if (outgrown) {
    workspace_.reset();
    workspace_bytes_ = 0;
    backend_.require_room(planner_.rules, plan.workspace_bytes);
  }
  try {
    if (outgrown) {
      workspace_ = backend_.allocate(plan.workspace_bytes);
      workspace_bytes_ = plan.workspace_bytes;
    }
    plan.run(workspace_.get());
    for (int run = 0; run < runs; ++run) {
      events_->record(0);
      plan.run(workspace_.get());
      events_->record(1);
      backend_.synchronize();
      times.push_back(events_->milliseconds(0, 1));
    }
  } catch (const DeviceLost&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;  // An engine can be built and still refuse to run.
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

AlgorithmSearch::Outcome AlgorithmSearch::search(const Op& op, SearchCost& cost) {
  fill_inputs(backend_, op);  // Zeros run faster than real data.
  const Compilation before = planner_.compilation();
  const Stopwatch building;
  const std::vector<Plan> candidates = planner_.candidates(op, kMostCandidates);
  cost.build_ms += building.milliseconds() - (planner_.compilation().waited_ms - before.waited_ms);
  cost.compile_ms += planner_.compilation().ms - before.ms;

  const Stopwatch trying;
  std::vector<double> times;
  for (const Plan& plan : candidates) times.push_back(trial(plan, 1).value_or(INFINITY));
  const auto winner = static_cast<std::size_t>(std::ranges::min_element(times) - times.begin());
  if (std::isinf(times[winner])) throw Unsupported("no algorithm would run {}", signature(op));
  Outcome outcome{.winner = winner,
                  .heuristic_ms = times[0],
                  .winner_ms = times[winner],
                  .candidates = static_cast<int>(candidates.size())};
  // The least of several noisy times is too low, so a winner has to win a rematch, and those times are kept.
  if (winner != 0) {
    outcome.heuristic_ms = trial(candidates[0], 3).value_or(INFINITY);
    outcome.winner_ms = trial(candidates[winner], 3).value_or(INFINITY);
    if (outcome.winner_ms >= outcome.heuristic_ms)
      outcome = {.winner = 0,
                 .heuristic_ms = outcome.heuristic_ms,
                 .winner_ms = outcome.heuristic_ms,
                 .candidates = outcome.candidates};
  }
  cost.trial_ms += trying.milliseconds();
  return outcome;
}

void AlgorithmSearch::improve(const Op& op, Plan& plan, ConvolutionRecord& record, SearchCost& cost) {
  const std::string shape = signature(op);
  if (!outcomes_.contains(shape)) outcomes_[shape] = search(op, cost);
  const Outcome& outcome = outcomes_[shape];
  record.candidates = outcome.candidates;
  record.heuristic = choice_of(
      plan, std::isfinite(outcome.heuristic_ms) ? std::optional(outcome.heuristic_ms) : std::nullopt);
  if (outcome.winner != 0) plan = planner_.candidates(op, outcome.winner + 1).back();
  record.chosen = choice_of(plan, outcome.winner_ms);
}

}  // namespace ampbench
