// Which pairs of a run's cases get a waterfall, and in which parts.
#include <algorithm>
#include <cmath>

#include "harness/results/baselines.h"
#include "reports/html/charts.h"
#include "reports/html/colours.h"
#include "reports/html/markup.h"
#include "reports/html/waterfall.h"
#include "reports/verdict.h"

namespace ampbench::html {
namespace {

constexpr std::size_t kMostWaterfalls = 4;  // Of each kind in a section. All but the first are folded away.

struct CasePair {
  const LabelledCase *first, *last;
};

const Stat& step_of(const LabelledCase* entry) { return entry->result->timing->step_ms; }

Waterfall ends_of(CasePair pair) {
  const auto end = [](const LabelledCase* entry) {
    return Waterfall::End{entry->label, case_colour(entry->result->spec), step_of(entry).median};
  };
  return {.first = end(pair.first), .last = end(pair.last), .rest = "the whole step"};
}

Waterfall by_phase(CasePair pair) {
  Waterfall waterfall = ends_of(pair);
  const auto& before = pair.first->result->timing->phases;
  const auto& after = pair.last->result->timing->phases;
  if (!before || !after) return waterfall;
  ByPhase<double> changes;
  for (const auto& [name, phase] : *before) changes[name] -= phase.synced_ms.median;
  for (const auto& [name, phase] : *after) changes[name] += phase.synced_ms.median;
  for (const auto& [name, ms] : changes) waterfall.parts.push_back({name, ms});
  waterfall.rest = "other (time outside the phases)";
  return waterfall;
}

Waterfall by_operation(CasePair pair, const StepChange& change) {
  Waterfall waterfall = ends_of(pair);
  for (int i = 0; i < static_cast<int>(timeline::ChangePart::rest); ++i) {
    const auto part = static_cast<timeline::ChangePart>(i);
    waterfall.parts.push_back(
        {change_part_words(part), timeline::value_or_zero(change.parts_ms, name_of(part))});
  }
  waterfall.rest = change_part_words(timeline::ChangePart::rest);
  return waterfall;
}

const LabelledCase* baseline_case(const WorkloadGroup& group, const CaseResult& result) {
  // A saved run does not say what a script's own settings were, but that case comes first in its mode.
  const bool as_written = result.speedup->baseline == name_of(Precision::as_is);
  const std::vector<CaseSpec> choices = baseline_choices(result.spec);
  const LabelledCase* found = nullptr;
  for (const CaseSpec& choice : as_written ? std::vector{result.spec} : choices) {
    for (const LabelledCase& other : group.cases) {
      const CaseSpec& spec = other.result->spec;
      const bool matches = as_written ? spec.settings.precision == Precision::as_is &&
                                            spec.settings.mode == choice.settings.mode
                                      : spec == choice;
      if (found == nullptr && matches && other.result->timing) found = &other;
    }
  }
  return found;
}

std::string baseline_waterfall(const WorkloadGroup& group, const LabelledCase& entry) {
  const CaseResult& result = *entry.result;
  const CasePair pair{baseline_case(group, result), &entry};
  if (pair.first == nullptr || !result.timing) return "";
  const bool profiled = result.script && result.script->change;
  const Waterfall waterfall = profiled ? by_operation(pair, *result.script->change) : by_phase(pair);
  if (waterfall.parts.size() < 2) return "";
  const bool is_noise =
      result.speedup->verdict == Verdict::unclear || result.speedup->verdict == Verdict::same;
  return waterfall_chart(waterfall) +
         caption(fmt::format("{}{}", is_noise ? "The change as a whole is within noise. " : "",
                             profiled ? "The parts are from a separate pass under torch.profiler." : ""));
}

// The cases that both runs timed, a script as written first, and then those that changed most. With none,
// each run's first like case.
std::vector<CasePair> shared_cases(const WorkloadGroup& first, const WorkloadGroup& last) {
  std::map<CaseSpec, const LabelledCase*> timed;
  for (const LabelledCase& entry : first.cases) {
    if (entry.result->timing) timed.emplace(entry.result->spec, &entry);
  }
  std::vector<CasePair> pairs;
  for (const LabelledCase& entry : last.cases) {
    if (const auto found = timed.find(entry.result->spec); found != timed.end() && entry.result->timing)
      pairs.push_back({found->second, &entry});
  }
  std::ranges::stable_sort(pairs, std::greater(), [](CasePair pair) {
    return std::pair(pair.last->result->spec.settings.precision == Precision::as_is,
                     std::abs(std::log(step_of(pair.last).median / step_of(pair.first).median)));
  });
  const CaseResult& before = *first.cases[0].result;
  const CaseResult& after = *last.cases[0].result;
  if (pairs.empty() && before.timing && after.timing && scale_text(before.spec) == scale_text(after.spec) &&
      before.spec.settings.mode == after.spec.settings.mode)
    pairs.push_back({first.cases.data(), last.cases.data()});
  return pairs;
}

}  // namespace

std::string change_from_baseline(const Part& part) {
  const LabelledCase* best = best_case(part.group);
  if (best == nullptr || best->result->model) return "";
  std::string html = baseline_waterfall(part.group, *best);
  std::string others;
  std::size_t count = 1;
  for (const LabelledCase& entry : part.group.cases) {
    if (&entry == best || !entry.result->speedup || !entry.result->script || count == kMostWaterfalls)
      continue;
    others += baseline_waterfall(part.group, entry);
    ++count;
  }
  return html + folded_away("Other cases", others);
}

std::string change_between_runs(const Section& section) {
  const Part& first = section.parts[0];
  if (first.run->platform.source == "modelled") return "";
  std::string html;
  for (const Part& last :
       std::span(section.parts).first(std::min(section.parts.size(), kMostWaterfalls)).subspan(1)) {
    std::vector<CasePair> pairs = shared_cases(first.group, last.group);
    pairs.resize(std::min(pairs.size(), kMostWaterfalls));
    std::string others;
    for (const CasePair& pair : pairs) {
      Waterfall waterfall = by_phase(pair);
      waterfall.first.label += ", " + first.device;
      waterfall.last.label += ", " + last.device;
      const Stat& before = step_of(pair.first);
      const Stat& after = step_of(pair.last);
      const bool overlap = before.low <= after.high && after.low <= before.high;
      std::string& place = &pair == &pairs.front() ? html : others;
      place += waterfall_chart(waterfall) + caption(overlap ? "The change as a whole is within noise." : "");
    }
    html += folded_away("Other cases on " + last.device, others);
  }
  return html.empty() ? ""
                      : caption(
                            "Runs do not alternate, so a machine's drift is part of the change; `ampbench "
                            "compare` allows for it.") +
                            html;
}

}  // namespace ampbench::html
