// The flags of a command that can take the user's own script.
#pragma once

#include "harness/subjects/pytorch/session.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {

class ScriptFlags {
 public:
  void add_to(Command& command);

  [[nodiscard]] bool given() const { return options_.given(); }
  [[nodiscard]] const std::string& name() const { return options_.name; }
  // Throws InputError if one of these flags came with no script.
  void refuse_without_script(bool may_have_name = false) const;
  [[nodiscard]] pytorch::ScriptOptions options(const std::string& device) const;

 private:
  pytorch::ScriptOptions options_;
  std::string wait_;
};

// False if they all name workloads or files of input, as they always could after `--`.
bool is_a_command(const std::vector<std::string>& words);

// Throws InputError for the first of these flags that was given, and that means nothing for a script.
void refuse_for_a_script(const std::vector<std::pair<std::string, bool>>& flags_given);

}  // namespace ampbench
