#include "tools/ampbench/runner/resume.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "harness/core/files.h"
#include "reports/json/saved_runs.h"
#include "tools/ampbench/runner/output_folder.h"

namespace ampbench {
namespace {

// Undoes command_line().
std::vector<std::string> words_of(const std::string& command) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (command[i] == '\'') {
      quoted = !quoted;
    } else if (command[i] == ' ' && !quoted) {
      words.emplace_back();
    } else {
      if (command[i] == '\\' && !quoted) ++i;
      words.back() += command[i];
    }
  }
  return words;
}

std::vector<std::string> without_folder_flags(const std::vector<std::string>& arguments) {
  std::vector<std::string> rest;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "--out") {
      ++i;
    } else if (word != "--resume" && word != "--overwrite" && !word.starts_with("--out=")) {
      rest.push_back(word);
    }
  }
  return rest;
}

// Empty if one run can go on as the other. A job that is queued again may get another card of the same model,
// on a node with another driver.
std::string obstacle(const Results& saved, const Results& fresh) {
  const DeviceInfo& then = saved.platform.device;
  const DeviceInfo& now = fresh.platform.device;
  if (saved.sweep.empty()) return "it does not record what was asked for";
  if (saved.platform.source != fresh.platform.source || then.name != now.name ||
      then.processors != now.processors) {
    return fmt::format("it ran on {} with {} SMs or threads, and this is {} with {}", then.name,
                       then.processors, now.name, now.processors);
  }
  if (saved.sweep != fresh.sweep || saved.shard != fresh.shard)
    return fmt::format("its options or workload files differ; it was started as `{}`", saved.command);
  auto before = saved.platform.software;
  auto after = fresh.platform.software;
  for (const auto& entry : after) before.try_emplace(entry.first);
  for (const auto& [name, version] : before) {
    if (!name.ends_with("_path") && name != "nvidia_driver" && version != after[name])
      return fmt::format("it ran with {} '{}', which is now '{}'", name, version, after[name]);
  }
  return "";
}

}  // namespace

bool names_only_a_folder(const std::vector<std::string>& arguments) {
  return without_folder_flags(arguments).size() == 1;
}

void restart_as_saved(const std::string& folder) {
  const std::vector<Results> runs = read_saved_runs(folder);
  std::vector<std::string> words = without_folder_flags(words_of(runs[0].command));
  if (words.size() < 2 || words[1] != "run")
    throw InputError("{} does not come from `ampbench run`", runs[0].origin);
  const auto same_request = [&](const Results& run) {
    return without_folder_flags(words_of(run.command)) == words;
  };
  if (!std::ranges::all_of(runs, same_request))
    throw InputError("{} holds several runs; give --out the folder of one", folder);
  const std::filesystem::path found = std::filesystem::path(runs[0].origin).parent_path();
  const bool is_a_gpus_part = found.filename() == device_folder(runs[0].platform.device.id) &&
                              std::filesystem::equivalent(found.parent_path(), folder);
  if (!is_a_gpus_part && !std::filesystem::equivalent(found, folder))
    throw InputError("{} is not a run's folder; did you mean {}?", folder, found.string());
  if (words.size() == 2) return;
  words.insert(words.begin() + 2, {"--resume", "--out", folder});
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(program_path().c_str(), arguments.data());
  throw Error("cannot start {} again: {}", program_path().string(), std::strerror(errno));
}

Results resumed_run(const std::filesystem::path& folder, const Results& fresh) {
  Results saved = read_saved_runs(folder / "results.json")[0];
  if (const std::string reason = obstacle(saved, fresh); !reason.empty()) {
    throw InputError("cannot resume the run in {}: {}. Choose another --out, or start again with --overwrite",
                     folder.string(), reason);
  }
  if (saved.complete && std::ranges::none_of(saved.cases, deserves_another_try)) return saved;
  if (saved.cases.empty()) return fresh;  // Or its yardstick might be finished on another card.
  saved.complete = false;
  saved.resumed.push_back({fresh.started, fresh.host, fresh.platform.device.uuid});
  return saved;
}

}  // namespace ampbench
