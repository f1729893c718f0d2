// Many traces of one job, one for each rank.
#pragma once

#include "harness/timeline/analysis.h"

namespace ampbench::timeline {

struct RankFigures {
  int rank = 0;
  double step_ms = 0, busy_ms = 0, communication_ms = 0;  // The last is what is not hidden.

  // Ranks wait for each other, so their steps take alike. The slowest is the one that waits least.
  [[nodiscard]] double own_ms() const { return step_ms - communication_ms; }
};

struct Ranks {
  std::vector<RankFigures> list;  // By rank.
  int slowest = 0;
  double skew_ms = 0;                           // Between the most and the least own time.
  std::map<std::string, double> collective_ms;  // Not hidden, on the average rank.
  bool numbered_by_file = false;     // The traces have no ranks of their own, and may not be of one job.
  std::map<int, Analysis> analyses;  // By rank.
};

struct NamedAnalysis {
  std::string file;  // For their order, and never for the output.
  Analysis analysis;
};

// The median rank where the ranks wait for each other, since the job's time goes as that one's does; and else
// the slowest. It has the totals and warnings of all. `ranks` stays empty for a single trace.
Analysis rank_to_describe(std::vector<NamedAnalysis> all, std::optional<Ranks>& ranks);

}  // namespace ampbench::timeline
