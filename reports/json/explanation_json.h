// explain.json.
#pragma once

#include "reports/explain/explanation.h"

namespace ampbench {

// docs/output.md describes the fields.
std::string explanation_json(const Explanation& explanation);
// The first case's fields, and all of them under "cases".
std::string cases_json(std::span<const Explanation> cases);

}  // namespace ampbench
