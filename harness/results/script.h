// What only a case of the user's own PyTorch code has.
#pragma once

#include <map>
#include <vector>

#include "harness/results/finding.h"

namespace ampbench {

struct LoaderFacts {
  int workers = 0;
  bool pinned = false;
};

// From the baseline's step to this case's. A saving is negative, and the parts add up to `ms`.
struct StepChange {
  double ms = 0;
  std::map<std::string, double> parts_ms;  // By the names of timeline::ChangePart.
};

struct ScriptDetails {
  std::string framework;
  std::vector<std::string> optimizers;
  int ranks = 1, backward_passes = 1;
  std::optional<LoaderFacts> loader;
  std::string own_precision;        // What as-is comes to, such as "fp32" or "bf16 autocast".
  std::optional<std::string> code;  // The lines that turn the script into this case.
  std::optional<StepChange> change;
  std::vector<Finding> profile_findings;
  std::vector<std::string> notes;
};

}  // namespace ampbench
