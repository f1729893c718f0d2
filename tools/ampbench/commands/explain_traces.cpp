#include "tools/ampbench/commands/explain_traces.h"

#include <cstdio>

#include "harness/core/text.h"
#include "harness/timeline/readers/read_trace.h"
#include "reports/json/explanation_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/runner/output_folder.h"

namespace ampbench {
namespace {

timeline::Analysis analysis_of(const std::string& path) {
  timeline::Analysis analysis = timeline::analyse(timeline::read_trace(path));
  for (const std::string& warning : analysis.warnings)
    fmt::print(stderr, "ampbench: warning: {}\n", printable(warning));
  return analysis;
}

}  // namespace

int explain_traces(const ExplainFlags& flags) {
  if (flags.traces.empty() || flags.traces.size() > 2)
    throw InputError("name one trace, or an FP32 trace and then an AMP one");
  std::optional<timeline::Analysis> baseline;
  if (flags.traces.size() == 2) baseline = analysis_of(flags.traces[0]);
  const Explanation explanation = explain(analysis_of(flags.traces.back()), std::move(baseline));
  std::optional<OutputFolder> out;
  if (!flags.out.empty()) out.emplace(flags.out, flags.overwrite, "explain.json");
  fmt::print("{}", flags.json ? explanation_json(explanation) : explanation_text(explanation, wants_bold()));
  if (!out) return kDone;
  out->save_page(explanation_json(explanation), explanation_html(explanation));
  fmt::print(flags.json ? stderr : stdout, "\nReport: {}\n", printable(out->report_path().string()));
  return kDone;
}

}  // namespace ampbench
