// Markdown, to paste where people discuss a run.
#pragma once

#include "reports/comparison.h"

namespace ampbench {

// To paste into a bug report: the devices and versions, the verdicts, and one table.
std::string results_markdown(Runs runs);
// For a pull request's comment, or a CI job's summary.
std::string comparison_markdown(const Comparison& comparison);

}  // namespace ampbench
