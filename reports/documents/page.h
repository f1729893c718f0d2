// The page of `run`, `plan` and `report`.
#pragma once

#include "harness/accuracy/report.h"
#include "reports/sections.h"

namespace ampbench {

// One self-contained page. The runs must share a source: measured, simulated or modelled.
std::string results_html(Runs runs, std::span<const accuracy::Report> accuracies = {});

}  // namespace ampbench
