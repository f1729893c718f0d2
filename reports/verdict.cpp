#include "reports/verdict.h"

#include <algorithm>
#include <cmath>

#include "harness/core/text.h"
#include "reports/figure_text.h"
#include "reports/script_summary.h"

namespace ampbench {
namespace {

std::string memory_clause(const WorkloadGroup& group, const LabelledCase& entry) {
  const CaseResult* twin = fp32_twin(group, entry);
  return twin != nullptr ? memory_change_text(*twin, *entry.result) : "";
}

std::string comparison_sentence(const WorkloadGroup& group, const LabelledCase& best) {
  const Speedup& speedup = *best.result->speedup;
  if (best.result->model) {
    return fmt::format("Modelled: {} would be {:.2f}x as fast as {} if both reached their lower bounds{}.",
                       best.label, speedup.median, speedup.baseline, memory_clause(group, best));
  }
  const std::string interval = fmt::format("95% interval {:.2f} to {:.2f}", speedup.low, speedup.high);
  if (speedup.verdict == Verdict::faster) {
    return fmt::format("{} is {:.2f}x as fast as {} ({}){}.", best.label, speedup.median, speedup.baseline,
                       interval, memory_clause(group, best));
  }
  if (speedup.verdict == Verdict::unclear) {
    return fmt::format("No clear gain over {}: {} is at {:.2f}x ({}); a larger --budget narrows that.",
                       speedup.baseline, best.label, speedup.median, interval);
  }
  return fmt::format("Nothing is faster than {}: the nearest is {} at {:.2f}x ({}).", speedup.baseline,
                     best.label, speedup.median, interval);
}

// Its other axes are often sizes, so the shortest step means little, and one comparison is not all of them.
std::string own_code_verdict(const WorkloadGroup& group, const LabelledCase& quickest) {
  std::vector<const CaseResult*> timed;
  std::map<Verdict, int> verdicts;
  int compared = 0;
  for (const LabelledCase& entry : group.cases) {
    if (entry.result->timing) timed.push_back(entry.result);
    if (!entry.result->speedup) continue;
    ++verdicts[entry.result->speedup->verdict];
    ++compared;
  }
  if (compared == 1) return comparison_sentence(group, *best_case(group));
  if (compared > 1) {
    return fmt::format("{} That is the best of {} comparisons: {} faster, {} slower.",
                       comparison_sentence(group, *best_case(group)), compared, verdicts[Verdict::faster],
                       verdicts[Verdict::slower]);
  }
  const auto ms = [](const CaseResult* result) { return result->timing->step_ms.median; };
  const std::string shortest = milliseconds_text(ms(quickest.result));
  if (timed.size() == 1) return fmt::format("A step takes {} ms.", shortest);
  return fmt::format("A step takes from {} ms, with {}, to {} ms.", shortest, quickest.label,
                     milliseconds_text(ms(std::ranges::max(timed, {}, ms))));
}

std::string timing_verdict(const WorkloadGroup& group) {
  const LabelledCase* best = best_case(group);
  const LabelledCase* quickest = nullptr;
  for (const LabelledCase& entry : group.cases) {
    const CaseResult& result = *entry.result;
    if (!result.timing) continue;
    if (quickest == nullptr || result.timing->step_ms.median < quickest->result->timing->step_ms.median)
      quickest = &entry;
  }
  if (quickest == nullptr)
    return group.cases[0].result->model ? "Modelled: no case has a lower bound." : "No case ran.";
  if (quickest->result->spec.subject == SubjectKind::library) return own_code_verdict(group, *quickest);
  if (best != nullptr) {
    // With more axes than precision, the best ratio need not belong to the shortest step.
    CaseSpec alike = quickest->result->spec;
    alike.settings.precision = best->result->spec.settings.precision;
    const bool comparable =
        alike.batch == best->result->spec.batch && alike.settings.mode == best->result->spec.settings.mode;
    if (alike == best->result->spec || !comparable) return comparison_sentence(group, *best);
    return comparison_sentence(group, *best) +
           fmt::format(" The shortest step is {}'s, at {} ms.", quickest->label,
                       milliseconds_text(quickest->result->timing->step_ms.median));
  }
  const bool all_ran = std::ranges::all_of(
      group.cases, [](const LabelledCase& entry) { return entry.result->timing.has_value(); });
  return fmt::format("{} {} {} ms a step. {}", quickest->label,
                     quickest->result->model ? "has a modelled lower bound of" : "takes",
                     milliseconds_text(quickest->result->timing->step_ms.median),
                     all_ran ? "A speed-up needs fp32 and another precision."
                             : "There is no speed-up, since other cases did not run.");
}

}  // namespace

const LabelledCase* best_case(const WorkloadGroup& group) {
  if (is_script_as_written(group)) return best_change(group);
  const auto rank = [](const LabelledCase* entry) {
    const Speedup& speedup = *entry->result->speedup;
    return std::pair(speedup.verdict == Verdict::faster, speedup.median);
  };
  const LabelledCase* best = nullptr;
  for (const LabelledCase& entry : group.cases) {
    if (entry.result->speedup && (best == nullptr || rank(&entry) > rank(best))) best = &entry;
  }
  return best;
}

std::string verdict_sentence(const WorkloadGroup& group) {
  if (const auto verdict = script_verdict(group)) return *verdict;
  const auto replayed = std::ranges::find_if(
      group.cases, [](const LabelledCase& entry) { return entry.result->coverage.has_value(); });
  if (replayed == group.cases.end()) return timing_verdict(group);
  // Rounded down, so that 49.9% does not read as half, nor 99.9% as all.
  const std::string coverage = fmt::format("{:.0f}% of the trace's matmul, convolution and attention time",
                                           std::floor(100 * *replayed->result->coverage + 1e-9));
  if (covers_too_little(*replayed->result))
    return fmt::format(
        "No verdict: the replay's coverage is only {}. Time the script itself: ampbench run -- python "
        "train.py",
        coverage);
  return fmt::format(
      "{} The replay's coverage is {}, and its speed-up is an upper bound: the rest of a real step gains "
      "less.",
      timing_verdict(group), coverage);
}

}  // namespace ampbench
