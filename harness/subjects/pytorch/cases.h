// Which cases a script gets, and which of them cannot be imposed on it.
#pragma once

#include "harness/results/axes.h"
#include "harness/subjects/engine/advice.h"
#include "harness/subjects/pytorch/facts.h"

namespace ampbench::pytorch {

// An axis that was not chosen stays as the script has it. The script as written comes first, unless
// --precision leaves it out. Throws InputError for a --keep-fp32 that matches no module.
std::vector<CaseSpec> script_cases(const std::string& name, const ScriptFacts& facts, Axes axes);

// Empty if it can be.
std::string refusal_of(const CaseSpec& spec, const ScriptFacts& facts);

// Those that the agent can impose.
std::vector<Fix> script_fixes(const CaseSpec& spec, const ScriptFacts& facts);

}  // namespace ampbench::pytorch
