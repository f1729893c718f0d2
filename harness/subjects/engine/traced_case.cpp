#include "harness/subjects/engine/traced_case.h"

#include <algorithm>

#include "harness/core/error.h"
#include "harness/core/interrupt.h"
#include "harness/core/stopwatch.h"
#include "harness/training/model.h"

namespace ampbench {
namespace {

bool is_linear(const TracedOp& op) { return op.matmul && op.matmul->batch == 1; }

}  // namespace

TracedCase::TracedCase(Backend& backend, const Job& job, CaseResult& result, EngineRules rules)
    : backend_(backend),
      rules_(rules),
      result_(result),
      held_timer_(backend, {.hold_queue = true}),
      unheld_timer_(backend, {}),
      budget_left_ms_(job.worker_budget_ms()),
      fewest_rounds_(job.fewest_rounds()) {
  const TracedOps& replay = job.replay.value();
  result.coverage = replay.coverage;
  result.replay_digest = replay.digest;
  const Support support = backend.supports(result.spec.settings.precision);
  result.native = support && support.native;
  support.require();
  if (result.spec.settings.precision == Precision::fp8 && std::ranges::none_of(replay.ops, is_linear))
    throw Unsupported("{}", kNothingInFp8);
  const Stopwatch placing;
  const bool trains = std::ranges::count(replay.ops, Phase::backward, &TracedOp::phase) > 0;
  for (const TracedOp& traced : replay.ops) {
    throw_if_interrupted();
    try {
      add_operation(traced, trains);
    } catch (const Unsupported& error) {
      throw Unsupported("{}: {}", traced.name(), error.what());
    }
  }
  result.setup_ms = placing.milliseconds() - compilation_.waited_ms;
  result.compile_cache = backend.compile_cache();
  if (!result.compile_cache.empty()) result.compile_ms = compilation_.ms;
}

void TracedCase::add_entry(const TracedOp& traced, bool scales_for_fp8, OpList ops) {
  ops.rules = rules_;
  auto placed = std::make_unique<PlacedOps>(backend_, ops);
  rules_.own_bytes += placed->bytes();
  compilation_.ms += placed->compilation().ms;
  compilation_.waited_ms += placed->compilation().waited_ms;
  entries_.push_back({&traced, scales_for_fp8, std::move(placed)});
}

void TracedCase::add_operation(const TracedOp& traced, bool trains) {
  StepSettings settings = result_.spec.settings;
  settings.mode = trains ? Mode::train : Mode::infer;
  // The trace's attention was fused, so ours is wherever it can be.
  if (traced.attention && backend_.has_own_queue()) {
    try {
      settings.attention = Attention::fused;
      return add_entry(traced, /*scales_for_fp8=*/false, traced.ops(settings));
    } catch (const Unsupported&) {
      settings.attention = Attention::unfused;
    }
  }
  add_entry(traced, /*scales_for_fp8=*/false, traced.ops(settings));
  // A layer's forward stands for all its scaling, since backward's two matmuls share theirs.
  if (settings.precision != Precision::fp8 || !is_linear(traced) || traced.direction != Direction::forward)
    return;
  std::vector<Op> scaling = linear_scaling_ops(*traced.matmul, Direction::forward);
  if (trains)
    std::ranges::move(linear_scaling_ops(*traced.matmul, Direction::backward_data),
                      std::back_inserter(scaling));
  add_entry(traced, /*scales_for_fp8=*/true, {scaling});
}

void TracedCase::round() {
  const Stopwatch spent;
  double total_ms = 0;
  for (Entry& entry : entries_) {
    const auto run = [&] { entry.placed->run(); };
    double ms = 0;
    try {
      if (entry.held) ms = held_timer_.time(run);
    } catch (const Unsupported&) {
      entry.held = false;  // An engine of many launches, as for a grouped convolution, fills a held queue.
    }
    entry.samples.push_back((entry.held ? ms : unheld_timer_.time(run)) * entry.traced->count);
    total_ms += entry.samples.back();
  }
  rounds_.emplace_back(total_ms);
  budget_left_ms_ -= spent.milliseconds();
}

void TracedCase::conclude() {
  result_.timing = Timing{.step_ms = summarise(kept(rounds_)), .steps_per_block = 1};
  for (const Entry& entry : entries_) {
    const TracedOp& traced = *entry.traced;
    result_.layers.push_back({.name = fmt::format("{:.4g} x {}{}", traced.count,
                                                  entry.scales_for_fp8 ? "scaling for " : "", traced.name()),
                              .direction = traced.phase,
                              .ms = median_of(entry.samples),
                              .flops = entry.placed->cost().flops * traced.count,
                              .bytes = entry.placed->cost().bytes * traced.count});
    if (entry.scales_for_fp8)
      result_.fp8_scaling_ms = result_.fp8_scaling_ms.value_or(0) + result_.layers.back().ms;
  }
}

void TracedCase::record() {
  throw Unsupported("a trace's operations are timed one by one, so there is no step to record");
}

}  // namespace ampbench
