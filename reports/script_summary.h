// The answer for a user's own script: what is fastest, why it is no faster still, and what to paste.
#pragma once

#include "reports/tables.h"

namespace ampbench {

bool is_script_as_written(const WorkloadGroup& group);        // It has that case, and the case ran.
const LabelledCase* best_change(const WorkloadGroup& group);  // Null if none was timed.

// Of the step as written. Empty unless that is most of it.
std::optional<double> share_waiting_for_data(const WorkloadGroup& group);

// Empty unless is_script_as_written.
std::optional<std::string> script_verdict(const WorkloadGroup& group);
// Empty where the phases do not tell.
std::string why_not_more(const WorkloadGroup& group);

struct LinesToPaste {
  std::string title, code;
};
// For the best case, or the best advice, if that is faster than the baseline.
std::optional<LinesToPaste> lines_to_paste(const WorkloadGroup& group, const std::vector<Advice>& advice);

Table script_change_table(const WorkloadGroup& group);

}  // namespace ampbench
