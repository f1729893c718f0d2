// --fail-on CAUSE,...: the causes that make a command exit with 1.
#pragma once

#include <vector>

#include "harness/findings/causes.h"

namespace ampbench {

class FailOn {
 public:
  // Throws InputError for a name that is no cause.
  explicit FailOn(std::string_view list);

  // The names of those listed that are among the findings.
  [[nodiscard]] std::vector<std::string> fired(std::span<const Finding> findings) const;

 private:
  std::vector<Cause> causes_;
};

}  // namespace ampbench
