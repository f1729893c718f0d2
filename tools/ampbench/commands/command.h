// The program's subcommands.
#pragma once

#include "harness/core/exit_code.h"
#include "harness/flags/flag.h"

namespace ampbench {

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
