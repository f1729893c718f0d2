#include "reports/summary.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "harness/core/text.h"
#include "reports/script_summary.h"

namespace ampbench {
namespace {

// From the entry backwards, since FP32 comes just before its twins and a group may have thousands.
const CaseResult* fp32_twin(const WorkloadGroup& group, const LabelledCase& entry) {
  CaseSpec spec = entry.result->spec;
  spec.settings.precision = Precision::fp32;
  const std::size_t count = group.cases.size();
  for (std::size_t back = 0; back < count; ++back) {
    const CaseResult* other = group.cases[(&entry - group.cases.data() + count - back) % count].result;
    if (other->spec == spec) return other;
  }
  return nullptr;
}

std::string memory_clause(const WorkloadGroup& group, const LabelledCase& entry) {
  const CaseResult* twin = fp32_twin(group, entry);
  return twin != nullptr ? memory_change_text(*twin, *entry.result) : "";
}

std::string comparison_sentence(const WorkloadGroup& group, const LabelledCase& best) {
  const Speedup& speedup = *best.result->speedup;
  if (best.result->model) {
    return fmt::format("Modelled: {} would be {:.2f}x as fast as {} if both reached their floors{}.",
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

// A speed-up pairs the rounds that both cases ran. Each median also has the rounds that the other did not.
bool medians_disagree(const WorkloadGroup& group, const LabelledCase& entry) {
  const CaseResult& result = *entry.result;
  const CaseResult* twin =
      result.speedup && result.speedup->baseline == "fp32" ? fp32_twin(group, entry) : nullptr;
  if (twin == nullptr || !twin->timing) return false;
  const double ratio = twin->timing->step_ms.median / result.timing->step_ms.median;
  return ratio < 0.95 * result.speedup->low || ratio > 1.05 * result.speedup->high;
}

void add_case_notes(const WorkloadGroup& group, const LabelledCase& entry,
                    const std::function<void(const std::string&)>& note) {
  const CaseResult& result = *entry.result;
  if (result.status != Status::ok) return note(name_of(result.status) + ": " + result.reason);
  if (!result.native) {
    note(fmt::format(
        "this device has no fast unit for the type, so it is stored in {} bits and computed in FP32",
        result.spec.settings.precision == Precision::fp8 ? 8 : 16));
  }
  if (result.fp8_scaling_ms && result.timing) {
    note(fmt::format("finding FP8's scales and quantising take {} ms of its {} ms",
                     milliseconds_text(*result.fp8_scaling_ms),
                     milliseconds_text(result.timing->step_ms.median)));
  }
  if (result.model) {
    for (const Misalignment& found : result.misaligned) {
      if (!found.can_be_padded()) continue;
      note(fmt::format("{} in {} is misaligned for tensor cores; pad it to {}", with_commas(found.size),
                       found.layer, with_commas(found.padded)));
    }
    if (!result.timing) note("the catalogue has no rate for this card, so there is no floor");
    return;
  }
  if (result.speedup && !result.speedup->paired)
    note("not timed in alternation with its baseline, so drift is not in the interval");
  if (medians_disagree(group, entry))
    note(
        "the machine's speed drifted, so trust the speed-up, which pairs rounds, over the ratio of the "
        "steps");
  if (result.speedup && result.speedup->baseline.ends_with("unfused")) {
    note("no FP32 twin has fused attention, so the speed-up is fusion's alone, over the unfused twin");
  }
  for (const std::string& text : result.script ? result.script->notes : std::vector<std::string>())
    note(text);
  // A script's two losses are on different batches.
  if (!result.script && result.loss_first && result.loss_last && !(*result.loss_last < *result.loss_first)) {
    note("the loss did not fall; check the learning rate");
  }
  if (result.clocks && !result.clocks->throttling.empty())
    note("the GPU throttled: " + join(result.clocks->throttling, ", "));
  if (result.timing->launch_bound && !result.script) {
    note(
        "launch-bound: the GPU waits for the host. A framework's host is far slower than ours, so this time "
        "is a floor "
        "and the ratio does not carry over; give `ampbench explain` a trace of your own program, and try "
        "--graph on or a larger --batch");
  }
  if (!result.unrecorded.empty()) note("no timeline was recorded: " + result.unrecorded);
  for (const std::string& warning : result.activity ? result.activity->warnings : std::vector<std::string>())
    note(warning);
  if (result.timing->discarded_blocks > 0) note("blocks with a skipped step were discarded");
  if (result.timing->phases && std::ranges::any_of(*result.timing->phases, [](const auto& phase) {
        return phase.second.queue_full;
      })) {
    note("the launch queue was probably full, so host time includes waiting inside launch calls");
  }
}

std::string timing_verdict(const WorkloadGroup& group) {
  const LabelledCase* best = nullptr;
  const LabelledCase* quickest = nullptr;
  const auto rank = [](const LabelledCase* entry) {
    const Speedup& speedup = *entry->result->speedup;
    return std::pair(speedup.verdict == Verdict::faster, speedup.median);
  };
  for (const LabelledCase& entry : group.cases) {
    const CaseResult& result = *entry.result;
    if (!result.timing) continue;
    if (quickest == nullptr || result.timing->step_ms.median < quickest->result->timing->step_ms.median)
      quickest = &entry;
    if (result.speedup && (best == nullptr || rank(&entry) > rank(best))) best = &entry;
  }
  if (quickest == nullptr)
    return group.cases[0].result->model ? "Modelled: no case has a floor." : "No case ran.";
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
  return fmt::format("{} {} {} ms a step. A speed-up needs fp32 and another precision.", quickest->label,
                     quickest->result->model ? "has a modelled floor of" : "takes",
                     milliseconds_text(quickest->result->timing->step_ms.median));
}

}  // namespace

std::string memory_change_text(const CaseResult& before, const CaseResult& after) {
  if (!before.peak_bytes || !after.peak_bytes) return "";
  const double change =
      100 * (static_cast<double>(*after.peak_bytes) / static_cast<double>(*before.peak_bytes) - 1);
  return std::abs(change) >= 1
             ? fmt::format(", with {:.0f}% {} memory", std::abs(change), change < 0 ? "less" : "more")
             : "";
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
      "{} The replay's coverage is {}, and its speed-up is a ceiling: the rest of a real step gains less.",
      timing_verdict(group), coverage);
}

std::vector<std::string> group_notes(const WorkloadGroup& group) {
  std::vector<std::pair<std::string, std::vector<std::string>>> labels_by_note;
  for (const LabelledCase& entry : group.cases) {
    add_case_notes(group, entry, [&](const std::string& note) {
      const auto known =
          std::ranges::find_if(labels_by_note, [&](const auto& other) { return other.first == note; });
      (known != labels_by_note.end() ? *known : labels_by_note.emplace_back(note, 0))
          .second.push_back(entry.label);
    });
  }
  std::vector<std::string> notes;
  for (const auto& [note, labels] : labels_by_note) {
    const bool all = labels.size() == group.cases.size() && labels.size() > 2;
    const std::string some =
        labels.size() > 8 ? fmt::format("{} and {} more", labels[0], labels.size() - 1) : join(labels, ", ");
    notes.push_back(fmt::format("{}: {}.", all ? "Every case" : some, note));
  }
  return notes;
}

std::string source_sentence(const Platform& platform) {
  const DeviceInfo& device = platform.device;
  if (platform.source == "simulated")
    return fmt::format("Simulated {}: these times mean nothing.", device.name);
  if (platform.source == "modelled")
    return fmt::format(
        "Lower bounds for {}, modelled from published peaks. Nothing was measured, and real steps take "
        "longer.",
        device.name);
  if (device.kind == "cpu" && device.processors == 0)
    return fmt::format("Measured on a CPU ({}). This predicts nothing about a GPU.", device.name);
  if (device.kind == "cpu") {
    return fmt::format("Measured on a CPU ({}, {} thread{}). This predicts nothing about a GPU.", device.name,
                       device.processors, device.processors == 1 ? "" : "s");
  }
  return fmt::format("Measured on {} (compute capability {}).", device.name, device.compute_capability);
}

std::string tensor_core_text(const timeline::Usage& usage) {
  if (const auto share = usage.tensor_core_share()) return fmt::format("{:.0f}%", 100 * *share);
  return usage.unknown_ms > 0 ? "?" : "-";
}

std::string speedup_text(const Speedup& speedup) {
  if (speedup.low == speedup.high) return fmt::format("{:.2f}x", speedup.median);
  return fmt::format("{:.2f}x [{:.2f}, {:.2f}]", speedup.median, speedup.low, speedup.high);
}

std::string loss_text(const CaseResult& result) {
  if (!result.loss_first) return "";
  return fmt::format("{:#.5g}", *result.loss_first) +
         (result.loss_last ? fmt::format(" → {:#.5g}", *result.loss_last) : "");
}

std::string payback_text(const SearchResult& search) {
  return search.payback_steps ? std::to_string(*search.payback_steps) : "never";
}

std::vector<Phase> phases_in(const WorkloadGroup& group) {
  std::set<Phase> phases;
  for (const LabelledCase& entry : group.cases) {
    if (!entry.result->timing || !entry.result->timing->phases) continue;
    for (const auto& phase : *entry.result->timing->phases) phases.insert(phase.first);
  }
  return {phases.begin(), phases.end()};
}

}  // namespace ampbench
