// From an FP32 trace to an AMP one. Times are for one step, and a saving is negative.
#pragma once

#include "harness/timeline/analysis.h"

namespace ampbench::timeline {

enum class ChangePart { matmul, casts, scaler, layout, idle, input, rest };
inline Spellings spellings(ChangePart /*tag*/) {
  return {"part", {"matmul", "casts", "scaler", "layout", "idle", "input", "rest"}};
}

struct OperationChange {
  std::string name, shapes;
  Phase phase = Phase::forward;
  bool is_cast = false;
  double before_calls = 0, after_calls = 0, before_ms = 0, after_ms = 0;
  Operation before, after;  // The longest row of each trace among those that were matched.
};

struct Change {
  double ms = 0;
  std::map<ChangePart, double> parts;       // They add up to `ms`.
  std::vector<OperationChange> operations;  // By name, shapes and phase; the largest change first.
};

// Empty where a step of one is a step of the other. Otherwise no ratio of their times means anything.
std::string why_not_comparable(const Analysis& before, const Analysis& after);

Change change_between(const Analysis& before, const Analysis& after);

}  // namespace ampbench::timeline
