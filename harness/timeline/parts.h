// The GPU's step in parts that do not overlap, and so add up to it.
#pragma once

#include "harness/timeline/steps.h"

namespace ampbench::timeline {

// Where work overlaps, the time goes to the earlier part here. So copies and communication are what is not
// hidden behind kernels. Idle time, by IdleCause, is the rest of the step.
enum class BusyPart { matmul, other_kernels, unknown_kernels, graphs, copies, communication };
inline Spellings spellings(BusyPart /*tag*/) {
  return {"part", {"matmul", "other_kernels", "unknown_kernels", "graphs", "copies", "communication"}};
}

struct BusyParts {
  std::map<BusyPart, double> ms;
  std::map<std::string, double> collective_ms;  // The last part, by "all_reduce", "all_to_all" and so on.
  bool reduces_16_bits = false;

  [[nodiscard]] double of(BusyPart part) const { return value_or_zero(ms, part); }
};

BusyParts busy_parts(const Focus& focus, const Steps& steps);

}  // namespace ampbench::timeline
