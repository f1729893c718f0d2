#include <algorithm>

#include "harness/flags/parser.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/script_flags.h"
#include "tools/ampbench/runner/worker.h"
#include "tools/ampbench/version/version.h"

namespace ampbench {
namespace {

// Hands a user's command, after `--`, to the subcommand. Returns what is left for the parser.
std::vector<std::string> without_script(const std::vector<std::string>& arguments,
                                        const std::vector<Command>& commands) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) return arguments;
  const auto command = std::ranges::find(commands, arguments[0], &Command::name);
  const std::vector<std::string> words(dashes + 1, arguments.end());
  if (command == commands.end() || command->script == nullptr || !is_a_command(words)) return arguments;
  *command->script = words;
  return {arguments.begin(), dashes};
}

int run_program(const std::vector<std::string>& arguments) {
  if (is_worker()) return worker_main(run_job);
  ProgramWithCommands program{
      .name = "ampbench",
      .help =
          "Will mixed precision make training faster on this machine, and where does each step's time go?",
      .version = version_text(),
      .commands = {run_command(arguments), explain_command(), accuracy_command(arguments), report_command(),
                   compare_command(), plan_command(arguments), workloads_command(), devices_command(),
                   selftest_command(), doctor_command()}};
  program.commands.push_back(completion_command(program.commands));
  return parse_and_run(program, without_script(arguments, program.commands));
}

}  // namespace
}  // namespace ampbench

int main(int argc, char** argv) {
  return ampbench::exit_code_of([&] { return ampbench::run_program({argv + 1, argv + argc}); });
}
