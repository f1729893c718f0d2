// From what `run` was asked for to its files, its text and its exit code.
#pragma once

#include "harness/flags/flag.h"
#include "harness/subjects/engine/job.h"
#include "harness/subjects/engine/matrix.h"

namespace ampbench {

struct RunRequest {
  std::vector<WorkloadSource> sources;  // None for the default suite.
  std::vector<std::vector<CaseSpec>>
      own_cases;               // In their place: each benchmark of a program that uses the library.
  std::optional<int> workers;  // By default, DeviceRun chooses.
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

Flag workers_flag(std::string& text);
std::optional<int> parse_workers(const std::string& text);

[[noreturn]] void refuse_trace_without_cupti();

// --out, or a new folder in ampbench-results.
std::string chosen_folder(const std::string& out);

// With several GPUs, each has a folder in `out`, beside one report of them all.
int carry_out(const RunRequest& request);

}  // namespace ampbench
