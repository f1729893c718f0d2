#include "harness/subjects/engine/traced_case.h"

#include "harness/core/error.h"
#include "harness/core/interrupt.h"
#include "harness/core/stopwatch.h"

namespace ampbench {

TracedCase::TracedCase(Backend& backend, const Job& job, CaseResult& result, EngineRules rules)
    : result_(result),
      held_timer_(backend, {.hold_queue = true}),
      unheld_timer_(backend, {}),
      budget_left_ms_(job.budget_s * 1000) {
  const StepSettings& settings = result.spec.settings;
  const Support support = backend.supports(settings.precision);
  result.native = support && support.native;
  support.require();
  const Stopwatch placing;
  Compilation compilation;
  for (const TracedOp& traced : job.traced_ops) {
    throw_if_interrupted();
    try {
      const OpList ops{{traced.op(settings)}, {}, settings.autotune == Switch::on, rules};
      entries_.push_back({&traced, std::make_unique<PlacedOps>(backend, ops)});
      rules.own_bytes += entries_.back().placed->bytes();
      compilation.ms += entries_.back().placed->compilation().ms;
      compilation.waited_ms += entries_.back().placed->compilation().waited_ms;
    } catch (const Unsupported& error) {
      throw Unsupported("{}: {}", traced.name(), error.what());
    }
  }
  result.setup_ms = placing.milliseconds() - compilation.waited_ms;
  result.compile_cache = backend.compile_cache();
  if (!result.compile_cache.empty()) result.compile_ms = compilation.ms;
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
    result_.layers.push_back({fmt::format("{:.4g} x {}", traced.count, traced.name()),
                              traced.backward ? Phase::backward : Phase::forward, median_of(entry.samples),
                              entry.placed->cost().flops * traced.count,
                              entry.placed->cost().bytes * traced.count});
  }
}

void TracedCase::record() {
  throw Unsupported("a trace's operations are timed one by one, so there is no step to record");
}

}  // namespace ampbench
