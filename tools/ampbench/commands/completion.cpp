// Made from the commands' own tables, so that it cannot go stale.
#include "harness/core/text.h"
#include "harness/results/axes.h"
#include "harness/training/workload/workload.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {
namespace {

enum class Shell { bash, zsh, fish };
Spellings spellings(Shell /*tag*/) { return {"shell", {"bash", "zsh", "fish"}}; }

std::string all_names(const Spellings& all) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < all.values.size(); ++i) names.push_back(all.name(i));
  return join(names, " ");
}

std::string workload_names() {
  std::vector<std::string> names;
  for (const WorkloadSource& source : builtin_workloads())
    names.push_back(source.file.substr(0, source.file.rfind('.')));
  return join(names, " ");
}

// Empty for a flag that takes a file, a number or nothing.
std::string values_of(const Flag& flag) {
  if (flag.name == "--format" && flag.help.starts_with("text")) return "text markdown";
  for (const Axis& axis : all_axes()) {
    if (axis.flag() == flag.name && axis.field.names) return all_names(*axis.field.names);
  }
  static const std::map<std::string, std::string> values{
      {"--size", all_names(spellings(Size{}))}, {"--loop", all_names(spellings(LoopOrder{}))},
      {"--device", "auto cpu cuda:0"},          {"--format", "html markdown"},
      {"shell", all_names(spellings(Shell{}))}, {"workload", workload_names()},
      {"workloads", workload_names()}};
  return values.contains(flag.name) ? values.at(flag.name) : "";
}

std::string bash_script(const std::vector<Command>& commands) {
  std::string names;
  std::string by_value;
  std::string by_command;
  for (const Command& command : commands) {
    names += command.name + " ";
    std::string flags = "--help";
    std::string positional;
    for (const Flag& flag : command.flags) {
      if (!flag.name.starts_with('-')) {
        positional = values_of(flag);
        continue;
      }
      flags += " " + flag.name;
      if (!flag.value_name.empty())
        by_value += fmt::format("    '{} {}') words='{}' ;;\n", command.name, flag.name, values_of(flag));
    }
    by_command += fmt::format("    '{} '*) if [[ $word == -* ]]; then words='{}'; else words='{}'; fi ;;\n",
                              command.name, flags, positional);
  }
  // The part before a list's last comma is kept. With no match, the shell completes a file's name.
  return fmt::format(R"script(_ampbench() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words='' listed=''
  [[ $word == *,* ]] && listed=${{word%,*}},
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{}{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  COMPREPLY=($(compgen -P "$listed" -W "$words" -- "${{word##*,}}"))
}}
complete -o default -F _ampbench ampbench
)script",
                     by_value, by_command, names);
}

std::string fish_script(const std::vector<Command>& commands) {
  std::string script;
  for (const Command& command : commands) {
    script += fmt::format("complete -c ampbench -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          shell_word(command.help));
    for (const Flag& flag : command.flags) {
      const std::string values = values_of(flag);
      const bool is_option = flag.name.starts_with('-');
      if (!is_option && values.empty()) continue;
      script += fmt::format("complete -c ampbench -n '__fish_seen_subcommand_from {}'", command.name);
      if (is_option)
        script += fmt::format(" -l {} -d {}{}", flag.name.substr(2), shell_word(flag.help),
                              flag.value_name.empty() ? ""
                              : values.empty()        ? " -r"
                                                      : " -x");
      script += values.empty() ? "\n" : fmt::format(" -a '{}'\n", values);
    }
  }
  return script;
}

}  // namespace

Command completion_command(const std::vector<Command>& commands) {
  const auto shell = std::make_shared<std::string>("bash");
  return {"completion",
          "Print the script that completes commands, flags and values.",
          {{"shell", "SHELL", "bash (default), zsh, fish", shell.get()}},
          [shell, &commands] {
            const auto chosen = parse_name<Shell>(*shell);
            if (chosen == Shell::zsh)
              fmt::print(
                  "autoload -U +X compinit bashcompinit && {{ (( $+functions[compdef] )) || compinit; }} && "
                  "bashcompinit\n");
            fmt::print("{}", chosen == Shell::fish ? fish_script(commands) : bash_script(commands));
            return kDone;
          }};
}

}  // namespace ampbench
