#include <algorithm>
#include <set>

#include "harness/core/text.h"
#include "reports/cluster/cluster.h"
#include "reports/documents/markdown.h"
#include "reports/fp8_break_even.h"
#include "reports/json/saved_runs.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/runner/output_folder.h"

namespace ampbench {
namespace {

enum class ReportFormat { html, markdown };
Spellings spellings(ReportFormat /*tag*/) { return {"format", {"html", "markdown md"}}; }

struct ReportFlags {
  std::vector<std::string> paths;
  std::string out, format = "html";
  bool overwrite = false;
};

Saved read_all(const std::vector<std::string>& paths) {
  if (paths.empty()) throw InputError("name at least one results file or folder");
  Saved all;
  std::vector<Results>& runs = all.runs;
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string& path : paths) {
    Saved saved = read_saved(path);
    std::ranges::move(saved.accuracies, std::back_inserter(all.accuracies));
    for (Results& run : saved.runs) {
      if (!runs.empty() && run.platform.source != runs[0].platform.source) {
        throw InputError("{} is {} and {} is {}, and one report never mixes the two; make one for each",
                         runs[0].origin, runs[0].platform.source, run.origin, run.platform.source);
      }
      // A file may be named both by itself and through its folder.
      if (seen.emplace(run.origin, run.platform.device.name).second) runs.push_back(std::move(run));
    }
  }
  if (runs.empty())
    throw InputError("these hold errors but no times; add the --out folder of an `ampbench run`");
  return all;
}

int write_report(const ReportFlags& flags) {
  const bool markdown = parse_name<ReportFormat>(flags.format) == ReportFormat::markdown;
  if (!markdown && flags.out.empty())
    throw InputError("say where the report goes with --out DIR, or print it with --format markdown");
  const auto [runs, accuracies] = read_all(flags.paths);
  if (!flags.out.empty()) {
    const OutputFolder out(flags.out, flags.overwrite);
    out.save_report(runs, accuracies);
    if (!markdown) {
      for (const std::string& note : cluster_notes(runs)) fmt::print("{}", wrapped(note, "", "  "));
      for (const Results& run : runs) {
        if (const auto fp8 = fp8_break_even(run)) fmt::print("{}", wrapped(fp8->sentence, "", "  "));
      }
    }
    fmt::print(markdown ? stderr : stdout, "Report: {}\n", printable(out.report_path().string()));
  }
  if (markdown) fmt::print("{}", results_markdown(runs));
  return kDone;
}

}  // namespace

Command report_command() {
  const auto flags = std::make_shared<ReportFlags>();
  return {"report",
          "Write one report.html and results.csv from any number of saved runs.",
          {{"results", "FILE|FOLDER", "Saved runs, the benchmark programs' JSON, or what `accuracy` saved",
            &flags->paths},
           {"--out", "DIR", "Where to write", &flags->out},
           {"--overwrite", "", "Replace an earlier report in --out", &flags->overwrite},
           {"--format", "FORMAT", "html (default), or markdown to print a table", &flags->format}},
          [flags] { return write_report(*flags); }};
}

}  // namespace ampbench
