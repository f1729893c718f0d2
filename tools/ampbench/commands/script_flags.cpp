#include "tools/ampbench/commands/script_flags.h"

#include <algorithm>
#include <fstream>

#include "harness/training/workload/workload.h"

namespace ampbench {
namespace {

// By content, since on some file systems every file may be executed.
bool is_a_program(const std::string& path) {
  if (path.ends_with(".py") || path.ends_with(".sh")) return true;
  std::string start(4, '\0');
  // Reading would use up a pipe.
  if (std::filesystem::is_regular_file(path)) std::ifstream(path, std::ios::binary).read(start.data(), 4);
  return start.starts_with("#!") || start == "\177ELF";
}

bool is_an_input(const std::string& word) {
  std::error_code ignored;
  if (word == "-" || std::filesystem::exists(word, ignored)) return !is_a_program(word);
  return std::ranges::any_of(builtin_workloads(), [&](const WorkloadSource& source) {
    return folded(source.file) == folded(word + ".toml");
  });
}

}  // namespace

void ScriptFlags::add_to(Command& command) {
  command.script = &options_.command;
  command.flags.push_back({"--name", "NAME",
                           "What to call a script or a trace in the results (default: its file's name)",
                           &options_.name});
  command.flags.push_back(
      {"--wait", "SECONDS", "How long a script may go without a training step (default: 600)", &wait_});
  command.flags.push_back({"--attach", "DIR", "For the Python package's own use", &options_.attach});
}

void ScriptFlags::refuse_without_script(bool may_have_name) const {
  if (!given() && ((!may_have_name && !name().empty()) || !wait_.empty()))
    throw InputError("--name and --wait are for a script; give its command after `--`");
}

pytorch::ScriptOptions ScriptFlags::options(const std::string& device) const {
  pytorch::ScriptOptions options = options_;
  options.device = device;
  if (!wait_.empty()) options.wait_s = real_value("--wait", wait_, {1, 1e6});
  return options;
}

bool is_a_command(const std::vector<std::string>& words) { return !std::ranges::all_of(words, is_an_input); }

void refuse_for_a_script(const std::vector<std::pair<std::string, bool>>& flags_given) {
  for (const auto& [flag, given] : flags_given) {
    if (given)
      throw InputError(
          "{} cannot go with a script, which is measured as it is written; its own options go after its name",
          flag);
  }
}

}  // namespace ampbench
