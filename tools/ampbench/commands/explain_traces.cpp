#include "tools/ampbench/commands/explain_traces.h"

#include <cstdio>
#include <mutex>

#include "harness/core/text.h"
#include "harness/timeline/readers/read_trace.h"
#include "reports/json/explanation_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/runner/output_folder.h"

namespace ampbench {
namespace {

// What a file, a folder or an archive holds: cases of ampbench's, or one trace, or a rank of a job.
struct TraceReading {
  std::vector<timeline::Analysis> analyses;
  std::optional<timeline::Ranks> ranks;
};

TraceReading read_and_analyse(const std::string& path) {
  std::mutex mutex;
  std::vector<timeline::NamedAnalysis> all;
  const std::vector<std::string> faults =
      timeline::read_traces(path, [&](const std::string& file, const timeline::Timeline& timeline) {
        std::vector<timeline::Analysis> analyses = timeline::analyse_each(timeline);
        const std::scoped_lock lock(mutex);
        for (timeline::Analysis& analysis : analyses) all.push_back({file, std::move(analysis)});
      });
  TraceReading reading;
  if (std::ranges::none_of(
          all, [](const timeline::NamedAnalysis& one) { return one.analysis.case_name.empty(); })) {
    std::ranges::stable_sort(all, {}, &timeline::NamedAnalysis::file);
    for (timeline::NamedAnalysis& one : all) reading.analyses.push_back(std::move(one.analysis));
  } else {
    reading.analyses.push_back(timeline::rank_to_describe(std::move(all), reading.ranks));
  }
  std::vector<std::string>& warnings = reading.analyses[0].warnings;
  for (const std::string& warning : warnings)
    fmt::print(stderr, "ampbench: warning: {}\n", printable(warning));
  // Files are named after hosts, so their names stay out of the report.
  for (const std::string& fault : faults)
    fmt::print(stderr, "ampbench: warning: left out {}\n", printable(fault));
  if (!faults.empty())
    warnings.push_back(
        fmt::format("{} of the files could not be read, so ranks may be missing", faults.size()));
  return reading;
}

std::vector<Explanation> explanations_of(const std::vector<std::string>& paths) {
  std::vector<TraceReading> readings;
  for (const std::string& path : paths) {
    if (readings.emplace_back(read_and_analyse(path)).analyses.size() > 1 && paths.size() > 1)
      throw InputError("{} holds several cases, so it cannot be one of a pair; explain it alone", path);
  }
  std::optional<timeline::Analysis> baseline;
  if (readings.size() == 2) baseline = std::move(readings[0].analyses[0]);
  std::vector<Explanation> explanations;
  for (timeline::Analysis& analysis : readings.back().analyses)
    explanations.push_back(explain(std::move(analysis), baseline, readings.back().ranks));
  return explanations;
}

std::string json_of_all(const std::vector<Explanation>& all) {
  return all[0].trace.case_name.empty() ? explanation_json(all[0]) : cases_json(all);
}

}  // namespace

std::string trace_as_json(const std::string& path) { return json_of_all(explanations_of({path})); }

int explain_traces(const ExplainFlags& flags, const FailOn& fail_on) {
  if (flags.traces.empty() || flags.traces.size() > 2)
    throw InputError(
        "name one trace, or an FP32 trace and then an AMP one; for a job's ranks, name their folder");
  std::vector<Explanation> all = explanations_of(flags.traces);
  all.at(0).name = flags.name;
  all[0].caveats.insert(all[0].caveats.begin(), flags.caveats.begin(), flags.caveats.end());
  std::optional<OutputFolder> out;
  if (!flags.out.empty()) out.emplace(flags.out, flags.overwrite, "explain.json");
  fmt::print("{}", flags.json       ? json_of_all(all)
                   : all.size() > 1 ? cases_text(all, wants_bold())
                                    : explanation_text(all[0], wants_bold()));
  if (out) {
    out->save_page(json_of_all(all), all.size() > 1 ? cases_html(all) : explanation_html(all[0]));
    fmt::print(flags.json ? stderr : stdout, "\nReport: {}\n", printable(out->report_path().string()));
  }
  std::vector<Finding> findings;
  for (const Explanation& one : all) {
    findings.insert(findings.end(), one.findings.begin(), one.findings.end());
    // It is shown as a warning, since the steps that are left may well be whole.
    if (one.trace.cut_short) findings.push_back(finding_of(Cause::incomplete_trace, {}));
  }
  return fail_on.exit_code(findings);
}

}  // namespace ampbench
