// The one parser of command lines, for ampbench, the benchmark programs, and programs that use the library.
#pragma once

#include "harness/flags/flag.h"

namespace ampbench {

// Each fills in the flags' targets, runs the command, and returns its exit code; or prints the help that was
// asked for. Each throws InputError.
int parse_and_run(const Command& command, const std::vector<std::string>& arguments);

struct ProgramWithCommands {
  std::string name, help, version;
  std::vector<Command> commands;
};
int parse_and_run(const ProgramWithCommands& program, const std::vector<std::string>& arguments);

}  // namespace ampbench
