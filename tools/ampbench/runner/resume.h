// `run --resume`: going on with a run that was cut short.
#pragma once

#include <filesystem>

#include "harness/results/results.h"

namespace ampbench {

// Whether `run` was given --resume and --out, and nothing else.
bool names_only_a_folder(const std::vector<std::string>& arguments);

// Becomes the command that the folder's run was started with, plus --resume. It returns only if that command
// had nothing to add.
void restart_as_saved(const std::string& folder);

// The folder's run, to go on with in place of `fresh`. Throws InputError if the two ask for different
// things, or differ in their device or software.
Results resumed_run(const std::filesystem::path& folder, const Results& fresh);

}  // namespace ampbench
