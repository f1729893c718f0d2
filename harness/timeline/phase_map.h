// Which phase of a step the CPU is in, from marks that may overlap.
#pragma once

#include <functional>
#include <vector>

#include "harness/core/phase.h"
#include "harness/timeline/intervals.h"

namespace ampbench::timeline {

// Where marks overlap, the surer one decides, and then the later.
enum class Sureness { label, optimizer, backward, operation };

struct PhaseMark {
  Interval time;
  Phase phase;
  Sureness sureness;
};

// The phase that a process is in at any time, whichever thread is at work. What has no mark is forward.
class PhaseMap {
 public:
  PhaseMap() = default;
  explicit PhaseMap(const std::vector<PhaseMark>& marks);

  [[nodiscard]] Phase at(Nanos time) const { return change_at(time)->phase; }
  void split(Interval interval, const std::function<void(Phase, Interval)>& visit) const;

 private:
  struct Change {
    Nanos time;
    Phase phase;
  };
  [[nodiscard]] std::vector<Change>::const_iterator change_at(Nanos time) const;

  std::vector<Change> changes_{{-1, Phase::forward}};
};

}  // namespace ampbench::timeline
