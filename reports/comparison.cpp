#include "reports/comparison.h"

#include <algorithm>
#include <set>

namespace ampbench {
namespace {

std::vector<std::string> platform_differences(const Platform& before, const Platform& after) {
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& what, const std::string& then, const std::string& now) {
    if (then != now) warnings.push_back(fmt::format("{} differs: '{}' before, '{}' now", what, then, now));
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
  return warnings;
}

bool was_cut_short(Runs runs) {
  return std::ranges::any_of(runs, [](const Results& run) { return !run.complete; });
}

std::string doubt_sentence(Doubt doubt, std::ptrdiff_t count, bool noise_is_assumed, bool of_traces) {
  const std::string start = fmt::format("Cannot tell for {} case{}: ", count, count == 1 ? "" : "s");
  switch (doubt) {
    case Doubt::busy:
      return start + "the machine was busy with other work. Run again when it is quiet.";
    case Doubt::machine:
      return start + "the machine itself changed between the runs. Run both sides on one machine, in turn.";
    case Doubt::noise:
      break;
  }
  const char* remedy = of_traces          ? "Several traces on each side, with --base and --new, narrow that."
                       : noise_is_assumed ? "Running with --workers 5 narrows that."
                                          : "Several runs on each side narrow that.";
  return start + "the change is within the noise between runs. " + remedy;
}

std::string signed_percent(double percent) { return fmt::format("{:+.1f}%", percent); }

std::vector<std::string> time_cells(const std::string& name, const TimeChange& change) {
  return {name,
          milliseconds_text(change.before_ms),
          milliseconds_text(change.after_ms),
          signed_percent(change.percent()),
          "",
          "",
          name_of(change.verdict)};
}

std::vector<std::string> step_cells(const std::string& name, const CaseChange& change) {
  std::vector<std::string> cells = time_cells(name, *change.step);
  const auto& workers = change.after.result->timing->workers;
  if (change.own_percent && !workers.empty() && workers[0].yardstick.cpu_us)
    cells[4] = signed_percent(*change.own_percent);
  if (change.noise_percent)
    cells[5] = *change.noise_percent < 1000 ? fmt::format("{:.0f}%", *change.noise_percent) : "vast";
  if (change.doubt) cells[6] += " (" + name_of(*change.doubt) + ")";
  return cells;
}

std::set<std::string> causes_of(Runs runs) {
  std::set<std::string> causes;
  for (const Results& run : runs) {
    for (const Finding& finding : run.findings) causes.insert(finding.cause);
  }
  return causes;
}

}  // namespace

Comparison::Comparison(Runs base, Runs next, double threshold, bool all_required)
    : before(base),
      after(next),
      threshold_percent(threshold),
      requires_all(all_required),
      changes(compare_runs(base, next, threshold)),
      warnings(platform_differences(base[0].platform, next[0].platform)) {
  for (const Runs side : {before, after}) {
    for (const Results& run : side) {
      for (const WorkloadGroup& group : group_by_workload(run)) {
        for (const auto& [label, result] : group.cases) {
          const bool name_is_enough = run.platform.source == "trace" || label == group.name;
          names_[result] = name_is_enough ? group.name : group.name + " " + label;
        }
      }
    }
  }
  const std::size_t shared = changes.shared.size();
  if (!changes.only_before.empty() || !changes.only_after.empty())
    warnings.push_back(fmt::format("only {} {} in both runs, of {} and {}", shared,
                                   shared == 1 ? "case is" : "cases are", shared + changes.only_before.size(),
                                   shared + changes.only_after.size()));
}

std::ptrdiff_t Comparison::regressions() const {
  return std::ranges::count_if(changes.shared, &CaseChange::regressed);
}

std::ptrdiff_t Comparison::unclear() const {
  return std::ranges::count_if(changes.shared,
                               [](const CaseChange& change) { return change.doubt.has_value(); });
}

std::string Comparison::shortfall() const {
  const auto lacks = [&](const std::vector<Timed>& missing, const char* other) {
    return fmt::format("lacks {} of {}'s {} cases", missing.size(), other,
                       missing.size() + changes.shared.size());
  };
  if (was_cut_short(after) && !changes.only_before.empty())
    return "NEW was cut short, and " + lacks(changes.only_before, "BASE") +
           "; finish it with --resume, or run it again.";
  if (was_cut_short(before) && !changes.only_after.empty())
    return "BASE was cut short, and " + lacks(changes.only_after, "NEW") +
           "; finish it with --resume, or run it again.";
  const std::size_t expected = changes.shared.size() + changes.only_before.size();
  if (std::ranges::any_of(after,
                          [&](const Results& run) { return !run.complete && run.cases.size() < expected; }))
    return "One of NEW's runs was cut short, and lacks cases; finish it with --resume, or run it again.";
  if (requires_all && was_cut_short(after))
    return "NEW was cut short, and --require-all asks for a whole run; finish it with --resume, or run it "
           "again.";
  if (requires_all && !changes.only_before.empty())
    return "NEW " + lacks(changes.only_before, "BASE") + ", and --require-all asks for all of them.";
  return "";
}

std::vector<std::string> comparison_sentences(const Comparison& comparison) {
  const std::vector<CaseChange>& shared = comparison.changes.shared;
  const bool of_traces = comparison.after[0].platform.source == "trace";
  std::vector<std::string> sentences{fmt::format("{} of {} cases regressed beyond both noise and {}%.",
                                                 comparison.regressions(), shared.size(),
                                                 comparison.threshold_percent)};
  if (!comparison.shortfall().empty()) sentences.insert(sentences.begin(), comparison.shortfall());
  if (comparison.shortfall().empty() && (was_cut_short(comparison.before) || was_cut_short(comparison.after)))
    sentences.emplace_back("A run was cut short, so this covers only the cases and rounds that it finished.");
  const bool assumed = std::ranges::any_of(shared, &CaseChange::noise_is_assumed);
  for (const Doubt doubt : {Doubt::busy, Doubt::machine, Doubt::noise}) {
    if (const auto count = std::ranges::count(shared, doubt, &CaseChange::doubt))
      sentences.push_back(doubt_sentence(doubt, count, assumed, of_traces));
  }
  const auto busy = [](const Results& run) { return run.shared_the_machine(); };
  if (std::ranges::count(shared, Doubt::busy, &CaseChange::doubt) == 0 &&
      (std::ranges::any_of(comparison.before, busy) || std::ranges::any_of(comparison.after, busy)))
    sentences.emplace_back("The machine was busy with other work, which could hide a regression.");
  if (std::ranges::any_of(shared,
                          [](const CaseChange& change) { return change.step && !change.noise_percent; }))
    sentences.emplace_back(
        "These files do not record the noise between runs, so it may pass for a change. Run both again.");
  std::vector<std::string> appeared;
  std::ranges::set_difference(causes_of(comparison.after), causes_of(comparison.before),
                              std::back_inserter(appeared));
  if (of_traces && !appeared.empty())
    sentences.push_back("Only in NEW: " + join(appeared, ", ") +
                        ". `ampbench explain` on the two traces says more.");
  return sentences;
}

Table comparison_table(const Comparison& comparison) {
  Table table{"", {"case", "base ms", "new ms", "change", "net of machine", "noise", "verdict"}};
  for (const CaseChange& change : comparison.changes.shared) {
    const std::string& name = comparison.name_of_case(change.after);
    const Status then = change.before.result->status;
    const Status now = change.after.result->status;
    if (change.step) table.rows.push_back(step_cells(name, change));
    if (!change.step && then != now)
      table.rows.push_back(
          {name, name_of(then), name_of(now), "", "", "", change.regressed() ? "stopped running" : ""});
    for (const auto& [phase, times] : change.phases) table.rows.push_back(time_cells("  " + phase, times));
  }
  if (!comparison.shortfall().empty()) {
    for (const Timed& missing : comparison.changes.only_before)
      table.rows.push_back({comparison.name_of_case(missing), "", "", "", "", "", "missing"});
  }
  table.drop_empty_columns();
  return table;
}

}  // namespace ampbench
