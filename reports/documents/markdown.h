#pragma once

#include "reports/sections.h"

namespace ampbench {

// To paste into a bug report: the devices and versions, the verdicts, and one table.
std::string results_markdown(Runs runs);

}  // namespace ampbench
