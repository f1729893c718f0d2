#include "reports/documents/page_heading.h"

#include <algorithm>
#include <set>

#include "reports/forecast/forecast_report.h"
#include "reports/forecast/forecast_words.h"
#include "reports/fp8_break_even.h"
#include "reports/html/charts.h"
#include "reports/notes.h"
#include "reports/script_summary.h"
#include "reports/verdict.h"

namespace ampbench {
namespace {

// "a, b and c", or "9 workloads" where they would crowd the heading.
std::string few_or_counted(const std::vector<std::string>& all, const char* plural) {
  std::set<std::string> seen;
  std::vector<std::string> names;
  for (const std::string& name : all) {
    if (seen.insert(name).second) names.push_back(shortened(name, 60));
  }
  if (names.size() > 3) return fmt::format("{} {}", names.size(), plural);
  if (names.size() < 2) return join(names, "");
  return join({names.begin(), names.end() - 1}, ", ") + " and " + names.back();
}

std::string heading_subject(Runs runs, std::span<const Section> sections) {
  std::vector<std::string> models;
  for (const Section& section : sections) models.push_back(section.parts[0].group.name);
  std::vector<std::string> devices;
  for (const Results& run : runs) devices.push_back(device_words(run.platform));
  if (std::ranges::any_of(runs, [](const Results& run) { return !run.operations.empty(); }))
    models.emplace_back(models.empty() ? "Single operations" : "single operations");
  const bool all_cpus =
      std::ranges::all_of(runs, [](const Results& run) { return run.platform.device.kind == "cpu"; });
  return fmt::format("{} on {}", models.empty() ? "A run" : few_or_counted(models, "workloads"),
                     few_or_counted(devices, all_cpus ? "CPUs" : "devices"));
}

std::string gain_answer(const LabelledCase& best) {
  const Speedup& speedup = *best.result->speedup;
  const std::string baseline = speedup.baseline == "as-is" ? "the code as written" : speedup.baseline;
  if (speedup.verdict == Verdict::faster) {
    return fmt::format("{} is {:.2f}x as fast as {}{}", best.label, speedup.median, baseline,
                       best.result->coverage ? ", in the replayed operations alone" : "");
  }
  if (speedup.verdict == Verdict::unclear) return "No clear gain over " + baseline;
  // FP32 in another layout may well be.
  return (baseline == "fp32" ? "No other precision is faster than " : "Nothing is faster than ") + baseline;
}

// With no speed-up to give.
std::string time_answer(Runs runs) {
  std::vector<double> times;
  const OperationResult* quickest = nullptr;
  for (const Results& run : runs) {
    for (const CaseResult& result : run.cases) {
      if (covers_too_little(result)) return "No verdict: the replay covers too little of the trace";
      if (result.timing) times.push_back(result.timing->step_ms.median);
    }
    for (const OperationResult& row : run.operations) {
      const auto rate = [](const OperationResult* one) {
        return std::pair(one->flops_per_s, one->bytes_per_s);
      };
      if (row.ms && (quickest == nullptr || rate(&row) > rate(quickest))) quickest = &row;
    }
  }
  if (!times.empty()) {
    const auto [low, high] = std::ranges::minmax(times);
    return low == high ? fmt::format("A step takes {} ms", milliseconds_text(low))
                       : fmt::format("A step takes from {} to {} ms", milliseconds_text(low),
                                     milliseconds_text(high));
  }
  if (quickest == nullptr) return "No case ran";
  if (quickest->flops_per_s > 0)
    return fmt::format("Up to {}, in {}", html::flop_rate_text(quickest->flops_per_s), quickest->name);
  if (quickest->bytes_per_s > 0)
    return fmt::format("Up to {} GB/s, in {}", milliseconds_text(quickest->bytes_per_s / 1e9),
                       quickest->name);
  return fmt::format("{} takes {} ms", quickest->name, milliseconds_text(*quickest->ms));
}

// Two runs of a script on one device are a before and an after. Empty for any other page.
std::string before_and_after(std::span<const Section> sections) {
  if (sections.size() != 1 || sections[0].parts.size() != 2) return "";
  const Part& first = sections[0].parts[0];
  const Part& last = sections[0].parts[1];
  if (!is_script_as_written(first.group) || !is_script_as_written(last.group) ||
      first.run->platform.device.name != last.run->platform.device.name)
    return "";
  const CaseResult& before = *first.group.cases[0].result;
  const CaseResult& after = *last.group.cases[0].result;
  if (before.spec.batch != after.spec.batch || before.spec.settings.mode != after.spec.settings.mode)
    return "";
  const Stat& from = before.timing->step_ms;
  const Stat& to = after.timing->step_ms;
  return fmt::format("As written, a step goes from {} to {} ms{}", milliseconds_text(from.median),
                     milliseconds_text(to.median),
                     from.low <= to.high && to.low <= from.high ? ", which is within noise" : "");
}

std::string measured_answer(Runs runs, std::span<const Section> sections) {
  if (std::string change = before_and_after(sections); !change.empty()) return change;
  struct Best {
    const Part* part;
    const LabelledCase* entry;
    [[nodiscard]] Verdict verdict() const { return entry->result->speedup->verdict; }
  };
  std::vector<Best> bests;
  for (const Section& section : sections) {
    for (const Part& part : section.parts) {
      if (const LabelledCase* entry = best_case(part.group)) bests.push_back({&part, entry});
    }
  }
  if (bests.empty()) return time_answer(runs);
  const Best top = std::ranges::max(bests, {}, [](const Best& best) {
    return std::pair(best.verdict() == Verdict::faster, best.entry->result->speedup->median);
  });
  if (sections.size() == 1 && sections[0].parts.size() == 1) {
    if (const auto share = share_waiting_for_data(top.part->group); share && top.verdict() != Verdict::faster)
      return fmt::format("It waits for its data for {:.0f}% of each step", 100 * *share);
    // A program's own axes are often sizes, and then its best comparison does not speak for the others.
    const bool one_of_many = top.entry->result->spec.subject == SubjectKind::library &&
                             top.verdict() == Verdict::faster &&
                             std::ranges::count_if(top.part->group.cases, [](const LabelledCase& entry) {
                               return entry.result->speedup.has_value();
                             }) > 1;
    return (one_of_many ? "At best, " : "") + gain_answer(*top.entry);
  }
  const auto gains = std::ranges::count(bests, Verdict::faster, &Best::verdict);
  if (gains == 0) {
    const auto unclear = std::ranges::find(bests, Verdict::unclear, &Best::verdict);
    const bool one_baseline = std::ranges::all_of(bests, [&](const Best& best) {
      return best.entry->result->speedup->baseline == top.entry->result->speedup->baseline;
    });
    if (one_baseline) return gain_answer(unclear != bests.end() ? *unclear->entry : *top.entry);
    return unclear != bests.end() ? "No clear gain over a baseline" : "Nothing is faster than its baseline";
  }
  const char* things = runs.size() == 1 ? "workloads" : sections.size() == 1 ? "runs" : "comparisons";
  const std::string count =
      bests.size() == 1 ? ""
                        : fmt::format("A clear gain in {} of {} {}. At best, ", gains, bests.size(), things);
  return fmt::format("{}{}{}{}.", count, gain_answer(*top.entry),
                     sections.size() > 1 ? ", for " + top.part->group.name : "",
                     runs.size() > 1 ? ", on " + top.part->device : "");
}

}  // namespace

html::Heading results_heading(Runs saved, Runs runs, std::span<const Section> sections) {
  html::Heading heading{.source = runs[0].platform.source, .subject = heading_subject(runs, sections)};
  const std::vector<std::string> names = run_names(saved);
  std::set<std::string> sentences;
  std::set<std::string> warnings;
  for (std::size_t i = 0; i < saved.size(); ++i) {
    auto& about_the_source = heading.source == "simulated" ? warnings : sentences;
    about_the_source.insert(source_sentence(saved[i].platform));
    if (saved[i].shared_the_machine())
      warnings.insert((saved.size() > 1 ? names[i] + ": " : "") + other_work_sentence(saved[i]));
    if (!saved[i].complete)
      warnings.insert("The run on " + names[i] + " has not finished; these are the cases that have.");
    if (const auto fp8 = fp8_break_even(saved[i])) sentences.insert(fp8->sentence);
  }
  if (heading.source == "simulated") {
    heading.answer = "No answer: the times are simulated";
  } else if (heading.source != "modelled") {
    heading.answer = measured_answer(runs, sections);
  } else if (heading.answer = forecast_answer(runs); heading.answer.empty()) {
    heading.answer = "Modelled lower bounds, with no forecast";
  } else {
    sentences = {kForecastSentence};
  }
  heading.sentences.assign(sentences.begin(), sentences.end());
  heading.warnings.assign(warnings.begin(), warnings.end());
  return heading;
}

}  // namespace ampbench
