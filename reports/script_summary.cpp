#include "reports/script_summary.h"

#include <algorithm>

#include "harness/findings/from_script.h"
#include "harness/timeline/change.h"

namespace ampbench {
namespace {

// It comes first. With both modes, the verdict is on the first.
const LabelledCase* as_written(const WorkloadGroup& group) {
  const LabelledCase& first = group.cases[0];
  return first.result->spec.settings.precision == Precision::as_is && first.result->timing &&
                 first.result->script
             ? &first
             : nullptr;
}

double model_ms(const Timing& timing) {
  double ms = 0;
  for (const Phase phase : {Phase::forward, Phase::backward})
    ms += timing.phases->contains(phase) ? timing.phases->at(phase).synced_ms.median : 0;
  return ms;
}

// Such as "input 4.10 ms, optimizer 2.00 ms", the largest first.
std::string largest_other_parts(const Timing& timing) {
  std::multimap<double, std::string, std::greater<>> parts{{timing.outside_phases_ms.value_or(0), "other"}};
  for (const auto& [phase, result] : *timing.phases) {
    if (phase != name_of(Phase::forward) && phase != name_of(Phase::backward))
      parts.emplace(result.synced_ms.median, phase);
  }
  std::vector<std::string> named;
  for (const auto& [ms, name] : parts) {
    if (ms >= 0.03 * timing.step_ms.median)
      named.push_back(fmt::format("{} {} ms", name, milliseconds_text(ms)));
  }
  return join(named, ", ");
}

}  // namespace

bool is_script_as_written(const WorkloadGroup& group) { return as_written(group) != nullptr; }

// A case that changes nothing can come out ahead only by chance.
const LabelledCase* best_change(const WorkloadGroup& group) {
  const auto rank = [](const LabelledCase* entry) {
    return std::pair(entry->result->speedup->verdict == Verdict::faster, entry->result->speedup->median);
  };
  const LabelledCase* best = nullptr;
  for (const LabelledCase& entry : group.cases) {
    const CaseResult& result = *entry.result;
    if (!result.speedup || !result.script || !result.script->code ||
        result.spec.settings.mode != group.cases[0].result->spec.settings.mode)
      continue;
    if (best == nullptr || rank(&entry) > rank(best)) best = &entry;
  }
  return best;
}

std::optional<double> share_waiting_for_data(const WorkloadGroup& group) {
  const LabelledCase* written = as_written(group);
  if (written == nullptr) return std::nullopt;
  const Timing& timing = *written->result->timing;
  const double share = exposed_input_ms(timing) / timing.step_ms.median;
  return share >= 0.5 ? std::optional(share) : std::nullopt;
}

std::optional<std::string> script_verdict(const WorkloadGroup& group) {
  const LabelledCase* written = as_written(group);
  if (written == nullptr) return std::nullopt;
  const std::string own_ms = milliseconds_text(written->result->timing->step_ms.median);
  const LabelledCase* best = best_change(group);
  if (best == nullptr)
    return fmt::format("As written, a step takes {} ms. No other setting was timed.", own_ms);
  const Speedup& speedup = *best->result->speedup;
  const std::string interval = fmt::format("95% interval {:.2f} to {:.2f}", speedup.low, speedup.high);
  if (speedup.verdict == Verdict::faster) {
    return fmt::format("{} is {:.2f}x as fast as your code as written ({}): {} ms a step, against {} ms{}.",
                       best->label, speedup.median, interval,
                       milliseconds_text(best->result->timing->step_ms.median), own_ms,
                       memory_change_text(*written->result, *best->result));
  }
  if (const auto share = share_waiting_for_data(group)) {
    return fmt::format(
        "Your code waits for its data for {:.0f}% of its {} ms step, and no precision shortens that: the "
        "best is {} at "
        "{:.2f}x ({}).",
        100 * *share, own_ms, best->label, speedup.median, interval);
  }
  if (speedup.verdict == Verdict::unclear) {
    return fmt::format(
        "No clear gain over your code as written, at {} ms a step: {} is at {:.2f}x ({}); a larger --budget "
        "narrows that.",
        own_ms, best->label, speedup.median, interval);
  }
  return fmt::format(
      "Nothing is faster than your code as written, at {} ms a step: the best change tried is {}, at {:.2f}x "
      "({}).",
      own_ms, best->label, speedup.median, interval);
}

std::string why_not_more(const WorkloadGroup& group) {
  const LabelledCase* written = as_written(group);
  const LabelledCase* best = written != nullptr ? best_change(group) : nullptr;
  if (best == nullptr || !written->result->timing->phases || !best->result->timing->phases) return "";
  const Verdict verdict = best->result->speedup->verdict;
  if (verdict == Verdict::unclear) return "";
  const Timing& after = *best->result->timing;
  const double before_ms = model_ms(*written->result->timing);
  std::string text = fmt::format(
      "Why{}: in {}, {} {} ms, against {} ms as written ({:.2f}x).",
      verdict == Verdict::faster ? " not more" : "", best->label,
      after.phases->contains(Phase::backward) ? "forward and backward take" : "forward takes",
      milliseconds_text(model_ms(after)), milliseconds_text(before_ms), before_ms / model_ms(after));
  if (const std::string others = largest_other_parts(after); !others.empty())
    text += fmt::format(" Lower precision does not shorten the rest of the step: {}.", others);
  return text;
}

std::optional<LinesToPaste> lines_to_paste(const WorkloadGroup& group, const std::vector<Advice>& advice) {
  for (const Advice& tried : advice) {
    const auto from = std::ranges::find_if(
        group.cases, [&](const LabelledCase& entry) { return entry.result->spec == tried.from; });
    if (from != group.cases.end() && tried.code && tried.speedup && tried.speedup->verdict == Verdict::faster)
      return LinesToPaste{fmt::format("To get {} with {}", from->label, tried.flags), *tried.code};
  }
  const LabelledCase* best = best_change(group);
  if (best == nullptr || best->result->speedup->verdict != Verdict::faster) return std::nullopt;
  return LinesToPaste{"To get " + best->label, *best->result->script->code};
}

Table script_change_table(const WorkloadGroup& group) {
  Table table{"What changes from the baseline, in ms a step; the parts are from a pass under torch.profiler",
              {"case", "step"}};
  const Spellings parts = spellings(timeline::ChangePart{});
  for (std::size_t i = 0; i < parts.values.size(); ++i) table.header.push_back(parts.name(i));
  for (const auto& [label, result] : group.cases) {
    if (!result->timing || !result->script || !result->script->change) continue;
    const StepChange& change = *result->script->change;
    const auto cell = [](double ms) { return ms == 0 ? "" : (ms > 0 ? "+" : "") + milliseconds_text(ms); };
    auto& row = table.rows.emplace_back(std::vector{label, cell(change.ms)});
    for (std::size_t i = 0; i < parts.values.size(); ++i)
      row.push_back(cell(timeline::value_or_zero(change.parts_ms, parts.name(i))));
  }
  table.drop_empty_columns();
  return table;
}

}  // namespace ampbench
