// results.json. docs/output.md describes the fields.
#pragma once

#include "harness/results/results.h"

namespace ampbench {

std::string results_json(const Results& results);

}  // namespace ampbench
