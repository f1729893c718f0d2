// The table and the sentences that the terminal and the page share, as plain text.
#pragma once

#include "reports/sections.h"

namespace ampbench {

constexpr const char* kForecastSentence =
    "Forecast, not measured. In brackets are 90% intervals, from its errors on held-out cards.";

std::string forecast_details(const Section& section);
std::string forecast_verdict(const Section& section);
Table forecast_table(const Section& section);
std::vector<std::string> forecast_notes(const Section& section);

// Of a row that is left out: before Ampere there is no TF32, and PyTorch's default is plain FP32.
bool says_nothing_new(const LabelledCase& entry, const WorkloadGroup& group);

std::string short_gpu_name(const std::string& name);
std::string estimate_text(const Estimate& ms);

}  // namespace ampbench
