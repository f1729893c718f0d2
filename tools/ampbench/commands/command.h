// A subcommand as data, so that only main.cpp needs the parsing library.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "harness/core/exit_code.h"

namespace ampbench {

struct Flag {
  std::string name;  // With no leading dashes, it is positional.
  std::string value_name, help;
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
};

struct Command {
  std::string name, help;
  std::vector<Flag> flags;
  std::function<int()> run;                    // Owns what the flags point at.
  std::vector<std::string>* script = nullptr;  // Where the words after `--` go, if they are a command.
};

Command run_command(const std::vector<std::string>& arguments);
Command report_command();
Command compare_command();
Command plan_command(const std::vector<std::string>& arguments);
Command explain_command();
Command accuracy_command(const std::vector<std::string>& arguments);
Command workloads_command();
Command devices_command();
Command selftest_command();
Command doctor_command();
Command completion_command(const std::vector<Command>& commands);  // It reads them when it runs.

}  // namespace ampbench
