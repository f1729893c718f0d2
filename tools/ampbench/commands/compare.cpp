#include <algorithm>
#include <cstdio>

#include "harness/core/flag_values.h"
#include "harness/results/regressions.h"
#include "reports/json/saved_runs.h"
#include "reports/notes.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {
namespace {

struct CompareFlags {
  std::vector<std::string> paths;
  std::string threshold = "3";
};

Results read_one_run(const std::string& path) {
  std::vector<Results> runs = read_saved_runs(path);
  if (runs[0].platform.source == "modelled")
    throw InputError("{} is modelled, and has no samples to compare; give a run's results", path);
  if (runs.size() > 1) throw InputError("{} holds {} runs; name one results.json", path, runs.size());
  if (!runs[0].operations.empty())
    throw InputError("{} comes from a benchmark program; use Google Benchmark's compare.py", path);
  if (std::ranges::any_of(runs[0].cases, covers_too_little))
    throw InputError(
        "{} replays under half of its trace, so its times say nothing of the model; compare runs of the "
        "script itself",
        path);
  return std::move(runs[0]);
}

void warn_of_differences(const Platform& before, const Platform& after) {
  const auto warn = [](const std::string& what, const std::string& then, const std::string& now) {
    if (then != now)
      fmt::print(
          stderr, "{}",
          wrapped(fmt::format("warning: {} differs: '{}' before, '{}' now", what, then, now), "", "  "));
  };
  warn("the device", before.device.name, after.device.name);
  if (before.device.name == after.device.name)
    warn("the number of SMs or threads", std::to_string(before.device.processors),
         std::to_string(after.device.processors));
  auto then = before.software;
  auto now = after.software;
  for (const auto& entry : after.software) then.try_emplace(entry.first);
  for (const auto& [name, version] : then) {
    if (!name.ends_with("_path")) warn(name, version, now[name]);
  }
}

std::vector<std::string> change_row(const std::string& name, const TimeChange& change) {
  return {name, milliseconds_text(change.before_ms), milliseconds_text(change.after_ms),
          fmt::format("{:+.1f}%", change.percent()), name_of(change.verdict)};
}

Table change_table(const Results& after, const std::vector<CaseChange>& changes) {
  std::map<const CaseResult*, std::string> names;
  for (const WorkloadGroup& group : group_by_workload(after)) {
    for (const auto& [label, result] : group.cases) names[result] = group.name + " " + label;
  }
  Table table{"", {"case", "base ms", "new ms", "change", "verdict"}};
  for (const CaseChange& change : changes) {
    if (change.step) table.rows.push_back(change_row(names[change.after], *change.step));
    if (!change.step && change.before->status != change.after->status) {
      table.rows.push_back({names[change.after], name_of(change.before->status),
                            name_of(change.after->status), "", change.regressed() ? "stopped running" : ""});
    }
    for (const auto& [phase, times] : change.phases) {
      if (times.verdict == Verdict::faster || times.verdict == Verdict::slower)
        table.rows.push_back(change_row("  " + phase, times));
    }
  }
  return table;
}

int compare_results(const CompareFlags& flags) {
  const std::string& given = flags.threshold;
  const double threshold =
      real_value("--threshold", given.ends_with('%') ? given.substr(0, given.size() - 1) : given, {0, 1000});
  if (flags.paths.size() != 2)
    throw InputError("compare takes two results files or folders, BASE and NEW, and was given {}",
                     flags.paths.size());
  const Results before = read_one_run(flags.paths[0]);
  const Results after = read_one_run(flags.paths[1]);
  if (before.platform.source != after.platform.source) {
    throw InputError("BASE is {} and NEW is {}; compare two of a kind", before.platform.source,
                     after.platform.source);
  }
  warn_of_differences(before.platform, after.platform);
  const std::vector<CaseChange> changes = compare_runs(before, after, threshold);
  if (changes.empty())
    throw InputError(
        "the two runs share no case; {}",
        std::ranges::any_of(after.cases, [](const CaseResult& one) { return one.coverage.has_value(); })
            ? "replay both traces with the same axes, and if their operations differ, with one --name"
            : "run both with the same workloads, size, batch and axes");
  if (changes.size() < std::max(before.cases.size(), after.cases.size())) {
    fmt::print(stderr, "warning: only {} cases are in both runs, of {} and {}\n", changes.size(),
               before.cases.size(), after.cases.size());
  }
  const auto regressions = std::ranges::count_if(changes, &CaseChange::regressed);
  fmt::print("{}{} of {} cases regressed beyond both noise and {}%.\n{}",
             wrapped(source_sentence(after.platform)), regressions, changes.size(), threshold,
             terminal_table(change_table(after, changes)));
  return regressions > 0 ? kFailed : kDone;
}

}  // namespace

Command compare_command() {
  const auto flags = std::make_shared<CompareFlags>();
  return {"compare",
          "List what got faster or slower between two saved runs; exit 1 on a regression.",
          {{"runs", "BASE NEW", "Results files or folders", &flags->paths},
           {"--threshold", "PCT", "The least change that counts (default: 3)", &flags->threshold}},
          [flags] { return compare_results(*flags); }};
}

}  // namespace ampbench
