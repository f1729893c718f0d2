// A command's flags for the axes, from the table in harness/results/axes.h.
#pragma once

#include "harness/flags/flag.h"
#include "harness/results/axes.h"

namespace ampbench {

class AxisFlags {
 public:
  // Puts a flag for each axis that any of `users` takes into the command's list, at `place`.
  void add_to(Command& command, std::ptrdiff_t place, unsigned users);

  [[nodiscard]] Axes parsed() const;  // Throws InputError.
  // The first flag that was given although `user` does not take it.
  [[nodiscard]] std::optional<std::string> given_beyond(AxisUsers user) const;

 private:
  std::map<const Axis*, FlagTexts> texts_;
};

}  // namespace ampbench
