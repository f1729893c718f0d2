// `run` on the user's own PyTorch code. The script is the worker, so the sweep runs in this process.
#pragma once

#include "harness/results/axes.h"
#include "harness/subjects/pytorch/script_case.h"

namespace ampbench {

struct ScriptRequest {
  pytorch::ScriptOptions script;
  Axes axes;
  pytorch::CaseOptions each;
  int workers = 1;  // How many times the script is started, each for its share of the rounds.
  std::string command;
  std::string out;  // Empty for a new folder.
  bool overwrite = false, trace = false, cupti = true, advise = false;
};

int carry_out(const ScriptRequest& request);

// Profiles a few steady steps of the script as written, and hands `use` the trace, which stays in script.out.
using TraceUse = std::function<int(const std::filesystem::path& trace, std::vector<std::string> caveats)>;
int with_trace_as_written(const pytorch::ScriptOptions& script, const TraceUse& use);

}  // namespace ampbench
