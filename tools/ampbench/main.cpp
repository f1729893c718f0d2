#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>

#include "harness/core/error.h"
#include "harness/core/text.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/script_flags.h"
#include "tools/ampbench/runner/worker.h"
#include "tools/ampbench/version/version.h"

namespace ampbench {
namespace {

void add_flag(CLI::App& parser, const Flag& flag) {
  if (auto* const* on = std::get_if<bool*>(&flag.target)) {
    parser.add_flag(flag.name, **on, flag.help);
  } else if (auto* const* text = std::get_if<std::string*>(&flag.target)) {
    parser.add_option(flag.name, **text, flag.help)->type_name(flag.value_name)->take_last();
  } else {
    // A repeated option takes one value each time, or it would swallow the workloads that follow it.
    parser.add_option(flag.name, *std::get<std::vector<std::string>*>(flag.target), flag.help)
        ->type_name(flag.value_name)
        ->allow_extra_args(!flag.name.starts_with('-'));
  }
}

[[noreturn]] void reject(const CLI::App& parser, const std::vector<Command>& commands) {
  const std::string given = parser.remaining(true).front();
  std::vector<std::string> choices;
  for (const Command& command : commands) {
    if (parser.get_subcommands().empty()) choices.push_back(command.name);
    if (!parser.got_subcommand(command.name)) continue;
    for (const Flag& flag : command.flags) {
      if (flag.name.starts_with('-')) choices.push_back(flag.name);
    }
  }
  throw InputError("unknown {} '{}'{}", parser.get_subcommands().empty() ? "command" : "option", given,
                   suggestion(given, choices));
}

// Returns how many arguments are left for the parser.
int take_script(const std::vector<std::string>& arguments, const std::vector<Command>& commands) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) return static_cast<int>(arguments.size());
  const auto command = std::ranges::find(commands, arguments[0], &Command::name);
  const std::vector<std::string> words(dashes + 1, arguments.end());
  if (command == commands.end() || command->script == nullptr || !is_a_command(words))
    return static_cast<int>(arguments.size());
  *command->script = words;
  return static_cast<int>(dashes - arguments.begin());
}

int run_program(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (!arguments.empty() && arguments[0] == kWorkerArgument) return worker_main();

  std::vector<Command> commands{run_command(arguments), explain_command(), accuracy_command(arguments),
                                report_command(),       compare_command(), plan_command(arguments),
                                workloads_command(),    devices_command(), selftest_command(),
                                doctor_command()};
  commands.push_back(completion_command(commands));
  CLI::App parser(
      "Will mixed precision make training faster on this machine, and where does each step's time go?",
      "ampbench");
  parser.set_version_flag("--version", version_text());
  parser.require_subcommand(0, 1)->allow_extras();
  parser.get_formatter()->column_width(34);
  for (const Command& command : commands) {
    CLI::App* subcommand = parser.add_subcommand(command.name, command.help);
    for (const Flag& flag : command.flags) add_flag(*subcommand, flag);
  }
  try {
    parser.parse(1 + take_script(arguments, commands), argv);
  } catch (const CLI::Success& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  if (parser.remaining_size(true) > 0) reject(parser, commands);
  for (const Command& command : commands) {
    if (parser.got_subcommand(command.name)) return command.run();
  }
  std::fputs(parser.help().c_str(), stderr);
  return kBadUsage;
}

}  // namespace
}  // namespace ampbench

int main(int argc, char** argv) {
  return ampbench::exit_code_of([&] { return ampbench::run_program(argc, argv); });
}
