#include "harness/flags/parser.h"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <optional>

#include "harness/core/error.h"
#include "harness/core/exit_code.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

constexpr std::size_t kHelpColumn = 34;

// An unset shell variable gives one, and it must not pass for the default.
[[noreturn]] void refuse_empty(const std::string& flag) {
  throw InputError("{} is empty; give it a value, or leave it out", flag);
}

void add_flag(CLI::App& parser, const Flag& flag) {
  if (auto* const* on = std::get_if<bool*>(&flag.target)) {
    parser.add_flag(flag.name, **on, flag.help);
    return;
  }
  auto* const* text = std::get_if<std::string*>(&flag.target);
  // A repeated option takes one value each time, or it would swallow the workloads that follow it.
  CLI::Option* option =
      text != nullptr
          ? parser.add_option(flag.name, **text, flag.help)->take_last()
          : parser.add_option(flag.name, *std::get<std::vector<std::string>*>(flag.target), flag.help)
                ->allow_extra_args(!flag.name.starts_with('-'));
  option->type_name(flag.value_name)->each([name = flag.name](const std::string& value) {
    if (value.empty() && name.starts_with('-')) refuse_empty(name);
  });
}

// An exit code, if all that was asked for was the help or the version.
std::optional<int> parse(CLI::App& parser, const std::vector<std::string>& arguments) {
  for (const std::string& word : arguments) {
    // The library would take the next word for its value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      refuse_empty(word.substr(0, word.size() - 1));
  }
  try {
    parser.parse(std::vector(arguments.rbegin(), arguments.rend()));
    return std::nullopt;
  } catch (const CLI::Success& request) {
    return parser.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
}

void refuse_leftovers(const CLI::App& parser, const char* what, const std::vector<std::string>& choices) {
  const std::vector<std::string> left = parser.remaining(/*recurse=*/true);
  if (parser.remaining_size(/*recurse=*/true) > 0)
    throw InputError("unknown {} '{}'{}", what, left[0],
                     suggestion(left[0].substr(0, left[0].find('=')), choices));
}

std::vector<std::string> option_names(const Command& command) {
  std::vector<std::string> names;
  for (const Flag& flag : command.flags) {
    if (flag.name.starts_with('-')) names.push_back(flag.name);
  }
  return names;
}

}  // namespace

int parse_and_run(const Command& command, const std::vector<std::string>& arguments) {
  CLI::App parser(command.help, command.name);
  parser.allow_extras()->get_formatter()->column_width(kHelpColumn);
  for (const Flag& flag : command.flags) add_flag(parser, flag);
  if (const auto code = parse(parser, arguments)) return *code;
  refuse_leftovers(parser, "option", option_names(command));
  return command.run();
}

int parse_and_run(const ProgramWithCommands& program, const std::vector<std::string>& arguments) {
  CLI::App parser(program.help, program.name);
  parser.set_version_flag("--version", program.version);
  parser.require_subcommand(0, 1)->allow_extras()->get_formatter()->column_width(kHelpColumn);
  std::vector<std::string> names;
  for (const Command& command : program.commands) {
    CLI::App* subcommand = parser.add_subcommand(names.emplace_back(command.name), command.help);
    for (const Flag& flag : command.flags) add_flag(*subcommand, flag);
  }
  if (const auto code = parse(parser, arguments)) return *code;
  for (const Command& command : program.commands) {
    if (!parser.got_subcommand(command.name)) continue;
    refuse_leftovers(parser, "option", option_names(command));
    return command.run();
  }
  refuse_leftovers(parser, "command", names);
  std::fputs(parser.help().c_str(), stderr);
  return kBadUsage;
}

}  // namespace ampbench
