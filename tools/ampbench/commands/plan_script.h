// The user's own PyTorch code as a subject of `plan`: a script, or a model that the Python package holds.
#pragma once

#include "harness/subjects/pytorch/session.h"
#include "tools/ampbench/commands/plan_subjects.h"

namespace ampbench {

// Runs it for a few steps. Throws what a Session does.
std::vector<PlanEntry> script_entries(pytorch::ScriptOptions options, Axes axes);

}  // namespace ampbench
