// The first screen of `plan`: cards against precisions, and what qualifies the figures.
#pragma once

#include "reports/sections.h"

namespace ampbench {

// `runs` has one run for each card. Each is empty where no case is modelled.
std::string forecast_text(Runs runs, bool bold);
std::string forecast_html(Runs runs);
std::string forecast_answer(Runs runs);  // For the page's heading.

// One of each cause, with the cases that it concerns.
std::vector<Finding> forecast_findings(const Section& section);

}  // namespace ampbench
