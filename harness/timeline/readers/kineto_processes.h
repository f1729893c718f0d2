// Tells apart the processes of a trace that was merged from several. A GPU event's pid is only its row in the
// viewer, so it belongs to the process that launched it.
#pragma once

#include <optional>

#include "harness/timeline/readers/json_record.h"
#include "harness/timeline/readers/timeline_builder.h"

namespace ampbench::timeline {

class KinetoProcesses {
 public:
  // What stands for an event's process until settle().
  std::uint16_t row_of(TimelineBuilder& builder, const Record& record);
  // `rank` is that of the file as a whole.
  void settle(Timeline& timeline, std::optional<int> rank) const;

 private:
  Texts pids_;
  std::map<std::uint16_t, int> ranks_;
};

}  // namespace ampbench::timeline
