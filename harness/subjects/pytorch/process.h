// The user's command as a child, whose output goes to a log, and which leaves no process behind.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/child.h"

namespace ampbench::pytorch {

class ScriptProcess {
 public:
  // `variables` add to our environment. Throws InputError if the command cannot be started.
  ScriptProcess(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
                const std::filesystem::path& log);
  ScriptProcess(const ScriptProcess&) = delete;
  ScriptProcess& operator=(const ScriptProcess&) = delete;
  // Kills it and all its descendants. No other child of ours may have begun since it did.
  ~ScriptProcess();

  // Its status as waitpid gives it, once it has ended. It waits that long for the end.
  std::optional<int> status(double seconds = 0) { return child_->wait_for(seconds); }

 private:
  std::vector<pid_t> older_children_;  // Such as the `tee` of a shell's `> >(tee log)`.
  std::optional<Child> child_;
};

}  // namespace ampbench::pytorch
