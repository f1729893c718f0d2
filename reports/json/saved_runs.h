// Reads back the files that our commands saved.
#pragma once

#include "harness/accuracy/report.h"

namespace ampbench {

// A results.json, a benchmark program's JSON, or a folder that holds results.json files at any depth. A plan
// gives a run for each of its GPUs. Throws InputError with the file and the reason.
std::vector<Results> read_saved_runs(const std::string& path);

// The same, but it also takes explain.json files, as runs whose source is "trace".
std::vector<Results> read_runs_or_explanations(const std::string& path);
bool holds_saved_files(const std::string& folder);  // Of either kind.

// The same, but it also takes the accuracy.json files, and a folder may hold only those.
struct Saved {
  std::vector<Results> runs;
  std::vector<accuracy::Report> accuracies;
};
Saved read_saved(const std::string& path);

// One file's text. Throws InputError.
Saved parse_saved(std::string_view text);

}  // namespace ampbench
