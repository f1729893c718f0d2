// What `compare --json` prints. docs/output.md describes the fields.
#pragma once

#include "reports/comparison.h"

namespace ampbench {

std::string comparison_json(const Comparison& comparison);

}  // namespace ampbench
