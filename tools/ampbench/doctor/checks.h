// From what was found on a machine to what does not match, and the command that mends it.
#pragma once

#include "harness/backend/loader/cuda_loader.h"

namespace ampbench {

// A note limits what can be measured. A problem keeps a GPU that is present from working.
enum class Severity { ok, note, problem };

struct Check {
  std::string subject;
  Severity severity = Severity::ok;
  std::string found, fix;
};

std::vector<Check> judge_nvidia(const NvidiaSurvey& survey);

}  // namespace ampbench
