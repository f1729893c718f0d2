// Where one step ends and the next begins.
#pragma once

#include "harness/timeline/loop.h"

namespace ampbench::timeline {

// What told the steps apart, surest first.
enum class StepSource { profiler, scaler, optimizer, loader, label, backward, repetition, none };
inline Spellings spellings(StepSource /*tag*/) {
  return {"source of steps",
          {"profiler", "scaler", "optimizer", "loader", "label", "backward", "repetition", "none"}};
}

// All but the first are set aside. A one-off is a lone, very long step with no cause that the trace shows.
enum class StepKind { steady, warm_up, compilation, evaluation, partial, one_off };
inline Spellings spellings(StepKind /*tag*/) {
  return {"kind of step", {"steady", "warm_up", "compilation", "evaluation", "partial", "one_off"}};
}

struct Step {
  Interval host;
  Interval span;  // Until its last kernel ends, less what the step before it took. Spans do not overlap.
  StepKind kind = StepKind::steady;
};

struct Steps {
  StepSource source = StepSource::none;  // Then the whole trace stands for one step.
  std::vector<Step> list;
  Nanos from = 0;  // With no steps, where a range named as warm-up ends.

  [[nodiscard]] std::optional<std::size_t> at(std::optional<Nanos> host_time) const;
};

Steps find_steps(const Focus& focus, const Loop& loop);

}  // namespace ampbench::timeline
