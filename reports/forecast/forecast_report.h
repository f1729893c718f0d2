// The first screen of `plan`: cards against precisions, and what qualifies the figures.
#pragma once

#include "reports/sections.h"

namespace ampbench {

// `runs` has one run for each card. Each is empty where no case is modelled.
std::string forecast_text(Runs runs, bool bold);
std::string forecast_html(Runs runs);
std::string forecast_answer(Runs runs);  // For the page's heading.

// A case's columns in results.csv. The cells are empty without a forecast.
std::vector<std::string> forecast_columns();
std::vector<std::optional<double>> forecast_cells(const CaseResult& result);

// One of each cause, with the cases that it concerns.
std::vector<Finding> forecast_findings(const Section& section);

}  // namespace ampbench
