// accuracy.json. docs/output.md describes the fields.
#pragma once

#include "harness/accuracy/report.h"

namespace ampbench {

constexpr const char* kAccuracyFile = "accuracy.json";

std::string accuracy_json(const accuracy::Report& report);

}  // namespace ampbench
