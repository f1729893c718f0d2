// results.csv. docs/output.md describes the columns.
#pragma once

#include "reports/sections.h"

namespace ampbench {

// RFC 4180, one row a case. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string results_csv(Runs runs);

}  // namespace ampbench
