#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "harness/core/flag_values.h"
#include "harness/timeline/readers/scratch_folder.h"
#include "harness/timeline/readers/stream.h"
#include "reports/documents/markdown.h"
#include "reports/json/comparison_json.h"
#include "reports/json/saved_runs.h"
#include "reports/notes.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"
#include "tools/ampbench/commands/explain_traces.h"

namespace ampbench {
namespace {

enum class CompareFormat { text, markdown, json };
Spellings spellings(CompareFormat /*tag*/) { return {"format", {"text", "markdown md", "json"}}; }

struct CompareFlags {
  FlagTexts paths, base, next;
  std::string threshold = "3", format = "text";
  bool json = false, require_all = false;
};

bool is_known_to_be_saved(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return holds_saved_files(path);
  return path.filename() == "results.json" || path.filename() == "explain.json";
}

// A trace and a saved run can both be any JSON file, so one that is no trace is read as the other.
std::vector<Results> runs_in_file(const std::string& path) {
  if (is_known_to_be_saved(path)) return read_runs_or_explanations(path);
  std::string explained;
  try {
    explained = trace_as_json(path);
  } catch (const InputError&) {
    const std::set<std::string> only_traces{".gz",  ".zst", ".xz",     ".bz2",
                                            ".zip", ".tar", ".sqlite", ".nsys-rep"};
    if (only_traces.contains(std::filesystem::path(path).extension())) throw;
    return read_runs_or_explanations(path);
  }
  try {
    return parse_saved(explained).runs;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

// A pipe can be read only once, so it is saved first.
std::vector<Results> runs_at(const std::string& path) {
  if (!timeline::is_a_stream(path)) return runs_in_file(path);
  const timeline::ScratchFolder folder;
  const std::string copy = folder.path() / "input";
  try {
    timeline::save_stream(path, copy);
    return runs_in_file(copy);
  } catch (const InputError& error) {
    const std::string message = error.what();
    const std::size_t name = message.find(copy + ": ");
    throw InputError("{}: {}", path == "-" ? "standard input" : path,
                     name == std::string::npos ? message : message.substr(name + copy.size() + 2));
  }
}

void require_samples(const Results& run, const std::string& path) {
  if (run.platform.source == "modelled")
    throw InputError("{} is modelled, and has no samples to compare; give a run's results", path);
  if (!run.operations.empty())
    throw InputError("{} comes from a benchmark program; use Google Benchmark's compare.py", path);
  if (std::ranges::any_of(run.cases, covers_too_little))
    throw InputError(
        "{} replays under half of its trace, so its times say nothing of the model; compare runs of the "
        "script itself",
        path);
}

std::vector<Results> read_side(const char* side, const FlagTexts& paths) {
  std::vector<Results> runs;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    for (Results& run : runs_at(path)) {
      require_samples(run, path);
      // A run that counted twice would seem to have no noise.
      if (!seen.insert(run.origin.empty() ? path : run.origin).second) continue;
      const Platform& first = (runs.empty() ? run : runs[0]).platform;
      if (run.platform.source != first.source || run.platform.device.name != first.device.name)
        throw InputError("{} mixes {} runs of {} with {} runs of {}; give one kind", side, first.source,
                         first.device.name, run.platform.source, run.platform.device.name);
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

void print_comparison(const Comparison& comparison, CompareFormat format) {
  for (const std::string& warning : comparison.warnings)
    fmt::print(stderr, "{}", wrapped("warning: " + warning, "", "  "));
  if (format == CompareFormat::json) return fmt::print("{}", comparison_json(comparison));
  if (format == CompareFormat::markdown) return fmt::print("{}", comparison_markdown(comparison));
  fmt::print("{}", wrapped(source_sentence(comparison.after[0].platform)));
  for (const std::string& sentence : comparison_sentences(comparison)) fmt::print("{}", wrapped(sentence));
  fmt::print("{}", terminal_table(comparison_table(comparison)));
}

int compare_results(CompareFlags flags) {
  const std::string& given = flags.threshold;
  const double threshold =
      real_value("--threshold", given.ends_with('%') ? given.substr(0, given.size() - 1) : given, {0, 1000});
  const auto format = parse_name<CompareFormat>(flags.format);
  if (flags.json && format == CompareFormat::markdown)
    throw InputError("pass either --json or --format markdown");
  if (flags.paths.size() == 2 && flags.base.empty() && flags.next.empty()) {
    flags.base = {flags.paths[0]};
    flags.next = {flags.paths[1]};
  } else if (!flags.paths.empty() || flags.base.empty() || flags.next.empty()) {
    throw InputError(
        "compare takes two results files, folders or traces, BASE and NEW, and was given {}. For several "
        "runs on "
        "a side, give their folder, or repeat --base and --new",
        flags.paths.size() + flags.base.size() + flags.next.size());
  }
  const std::vector<Results> before = read_side("BASE", flags.base);
  const std::vector<Results> after = read_side("NEW", flags.next);
  if (before[0].platform.source != after[0].platform.source) {
    throw InputError("BASE is {} and NEW is {}; compare two of a kind", before[0].platform.source,
                     after[0].platform.source);
  }
  const Comparison comparison(before, after, threshold, flags.require_all);
  if (comparison.changes.shared.empty() && comparison.passes())
    throw InputError(
        "the two runs share no case; {}",
        std::ranges::any_of(after[0].cases, [](const CaseResult& one) { return one.coverage.has_value(); })
            ? "replay both traces with the same axes, and if their operations differ, with one --name"
            : "run both with the same model, name, size, batch and axes");
  print_comparison(comparison, flags.json ? CompareFormat::json : format);
  return comparison.passes() ? kDone : kFailed;
}

}  // namespace

Command compare_command() {
  const auto flags = std::make_shared<CompareFlags>();
  return {"compare",
          "List what got faster or slower between two runs or traces; exit 1 on a regression.",
          {{"runs", "BASE NEW", "Results files, folders of one or more runs, traces, or explain.json files",
            &flags->paths},
           {"--base", "PATH", "In place of BASE; repeat it for several runs", &flags->base},
           {"--new", "PATH", "In place of NEW; repeat it for several runs", &flags->next},
           {"--threshold", "PCT", "The least change that counts (default: 3)", &flags->threshold},
           {"--require-all", "", "Exit 1 if NEW lacks any of BASE's cases", &flags->require_all},
           {"--format", "FORMAT", "text (default), markdown", &flags->format},
           {"--json", "", "Print every figure as JSON", &flags->json}},
          [flags] { return compare_results(*flags); }};
}

}  // namespace ampbench
