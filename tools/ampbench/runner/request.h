// From what `run` was asked for to its files, its text and its exit code.
#pragma once

#include "harness/subjects/engine/job.h"
#include "harness/subjects/engine/matrix.h"

namespace ampbench {

struct RunRequest {
  std::vector<WorkloadSource> sources;  // None for the default suite.
  Axes axes;
  bool size_was_chosen = false;  // If not, the device decides.
  Job common;                    // What each job starts from.
  std::string device;
  std::optional<Shard> shard;
  std::string command;
  std::string out;  // Empty for a new folder.
  bool overwrite = false, resume = false;
  bool trace = false, cupti = true, advise = false;
};

// --out, or a new folder in ampbench-results.
std::string chosen_folder(const std::string& out);

// With several GPUs, each has a folder in `out`, beside one report of them all.
int carry_out(const RunRequest& request);

}  // namespace ampbench
