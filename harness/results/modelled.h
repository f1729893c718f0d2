// What `plan` adds to a case.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/finding.h"

namespace ampbench {

// Nine in ten published measurements fall between `low` and `high`.
struct Estimate {
  double median = 1, low = 1, high = 1;
};

// What a real step would take, where the case's own timing is only a lower bound.
struct Forecast {
  Estimate step_ms, speedup;
  std::string baseline;  // The precision that the speed-up is over.
  double gpu_ms = 0, cpu_ms = 0;
  std::string limit;  // What sets the pace: gpu, cpu or input.
  // Operations that the model does not know: their share of the GPU's time, and of the calls.
  double unknown_share = 0, unknown_call_share = 0;
  std::vector<std::string> unknown_operations;
  std::optional<Estimate> cost_of_1000_steps;
  std::vector<Finding> findings;
};

// What only a modelled case has.
struct ModelDetails {
  std::string gpu, support;
  std::uint64_t memory_bytes = 0;             // That the card has; 0 if unknown.
  std::string engines_from;                   // The origin of the description for which cuDNN chose engines.
  std::optional<std::int64_t> largest_batch;  // That fits; 0 if none does.
  std::vector<std::string> notes;             // What was assumed, and what qualifies the figures.
  std::optional<Forecast> forecast;
};

}  // namespace ampbench
