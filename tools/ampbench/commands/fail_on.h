// --fail-on CAUSE,...: the causes that make a command exit with 1.
#pragma once

#include <vector>

#include "harness/findings/causes.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {

Flag fail_on_flag(std::string& list);

class FailOn {
 public:
  // Throws InputError for a name that is no cause, and warns of one that this command never looks for.
  FailOn(std::string_view list, const std::function<bool(Cause)>& is_looked_for);

  // Names on stderr those listed that are among the findings.
  [[nodiscard]] int exit_code(std::span<const Finding> findings) const;

 private:
  std::vector<Cause> causes_;
};

}  // namespace ampbench
