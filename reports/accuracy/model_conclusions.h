// The findings and sentences that only a user's own model has.
#pragma once

#include "harness/accuracy/report.h"

namespace ampbench {

// Such as "the first to overflow is encoder.wo: its linear reaches 67600, and FP16 ends at 65,504".
std::string origin_text(const accuracy::Report& report, const accuracy::PrecisionOutputs& outputs);
// What was tried, what it left, and what it costs.
std::string cure_advice(const accuracy::Report& report, const accuracy::Cure& cure);
std::string kept_text(const accuracy::Cure& cure);

// From the script's own loop, and its own 16-bit weights.
std::vector<Finding> script_findings(const accuracy::Report& report);
// Puts those before the verdict on the precisions, and what that assumes after it.
std::string model_verdict(const accuracy::Report& report, const std::string& on_precisions);

}  // namespace ampbench
