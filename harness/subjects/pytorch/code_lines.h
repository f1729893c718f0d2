// The lines that a user pastes to get what a case measured.
#pragma once

#include "harness/subjects/pytorch/steps.h"

namespace ampbench::pytorch {

// For the script's own framework. Empty for the script as written.
std::optional<std::string> code_for(const Imposed& imposed, const ScriptFacts& facts);

// They run as they are, given `torch` and `model`.
std::string keep_fp32_code(const std::vector<std::string>& modules, const ScriptFacts& facts);

}  // namespace ampbench::pytorch
