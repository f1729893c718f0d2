// The charts of a run's page. Each is empty where there is no data for it.
#pragma once

#include "reports/sections.h"

namespace ampbench::html {

// Every workload on every card, with each precision's best speed-up. Empty for a single one.
std::string overview_bars(std::span<const Section> sections);
std::string speedup_bars(const Section& section);

// Cases that do the same work share an axis.
std::string phase_bars(const Section& section);
std::string in_flight_bars(const Section& section);

// Waterfalls: from the baseline to the best case, and from the first run to the others.
std::string change_from_baseline(const Part& part);
std::string change_between_runs(const Section& section);

std::string batch_plot(const Part& part);
std::string roofline_plot(const Part& part);

// The rows of the benchmark programs.
std::string operation_bars(Runs runs);
std::string operation_roofline(const Results& run);
std::string operation_colour(const OperationResult& row);  // Of the precision in its name.
std::string flop_rate_text(double flops_per_s);

}  // namespace ampbench::html
