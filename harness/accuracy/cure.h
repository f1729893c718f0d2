// When outputs are safe, and the search for the fewest layers to keep in FP32 where they are not.
#pragma once

#include <functional>

#include "harness/accuracy/report.h"

namespace ampbench::accuracy {

// Logits are judged by what they predict: 0.005 nats is half a percent of perplexity.
constexpr double kHarmlessDivergence = 5e-3;
constexpr double kHarmlessError = 2e-2;  // Any other output, by its relative error.

bool is_safe(const OutputError& error, bool are_logits);

// Runs the precision with these patterns kept as well.
using Trial = std::function<PrecisionOutputs(const std::vector<std::string>&)>;

// Nothing is advised that was not run.
std::optional<Cure> find_cure(PrecisionOutputs failed, const std::vector<std::string>& already_kept,
                              const Trial& trial);

}  // namespace ampbench::accuracy
