// `explain`, once its traces are files.
#pragma once

#include <string>
#include <vector>

#include "tools/ampbench/commands/fail_on.h"

namespace ampbench {

struct ExplainFlags {
  std::vector<std::string> traces;
  std::string out;
  bool json = false, overwrite = false;
  std::string fail_on;
  std::string name;                  // Of the model, for the page.
  std::vector<std::string> caveats;  // Of a script that was just run.
};

int explain_traces(const ExplainFlags& flags, const FailOn& fail_on);

// What `explain --json` would print.
std::string trace_as_json(const std::string& path);

}  // namespace ampbench
