// The user's command as a child, whose output goes to a log, and which leaves no process behind.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ampbench::pytorch {

class ScriptProcess {
 public:
  // `variables` add to our environment. Throws InputError if the command cannot be started.
  ScriptProcess(std::vector<std::string> command, const std::map<std::string, std::string>& variables,
                const std::filesystem::path& log);
  ScriptProcess(const ScriptProcess&) = delete;
  ScriptProcess& operator=(const ScriptProcess&) = delete;
  // Kills it and all its descendants. No other child of ours may have begun since it did.
  ~ScriptProcess();

  // Its status as waitpid gives it, once it has ended. It waits that long for the end.
  std::optional<int> status(double seconds = 0);

 private:
  std::vector<pid_t> older_children_;  // Such as the `tee` of a shell's `> >(tee log)`.
  pid_t process_ = 0;
  std::optional<int> status_;
};

}  // namespace ampbench::pytorch
