#include "reports/explain/explanation.h"

#include "harness/core/text.h"

namespace ampbench {
namespace {

using timeline::Analysis;

std::string describe_headroom(const Explanation& explanation) {
  if (!explanation.headroom) return "cannot be told without the GPU's kernels.";
  const Headroom& headroom = *explanation.headroom;
  const bool in_amp = traced_amp(explanation.trace).has_value();
  if (headroom.speedup_if_fed < 1.02 || (in_amp && headroom.speedup < 1.02))
    return in_amp ? "next to nothing more: it is on already."
                  : "next to nothing: little here is work that 16 bits speed up.";
  const bool held_back = headroom.speedup_if_fed > 1.1 * headroom.speedup;
  const char* reason = held_back ? ", since the GPU also waits for the CPU" : "";
  if (const std::optional<AmpGain>& gain = explanation.forecast) {
    return fmt::format("about {:.2f}x in {} (a forecast, with a 90% interval of {:.2f} to {:.2f}){}.",
                       gain->speedup.median, name_of(gain->precision), gain->speedup.low, gain->speedup.high,
                       reason);
  }
  return fmt::format("at most {:.2f}x{} (modelled){}.", headroom.speedup, in_amp ? " more" : "", reason);
}

// What the reader should look at first: the leading cause, or a larger part of the step that has none.
std::string leading_words(const Explanation& explanation) {
  const Finding* first = explanation.findings.empty() ? nullptr : explanation.findings.data();
  const Tier tier = first != nullptr ? tier_of(*first) : Tier::limits_the_gain;
  if (!explanation.holes.empty() &&
      (tier < Tier::costs_time ||
       (tier == Tier::costs_time && explanation.holes[0].ms > first->ms.value_or(0))))
    return "No known cause explains the largest loss: " + explanation.holes[0].text;
  if (first != nullptr && is_cause(*first, Cause::input_bound)) {
    const double share = first->ms.value_or(0) / explanation.trace.profile.step_ms;
    if (share > 0 && share < 0.25)
      return fmt::format("Waiting for input takes {:.0f}% of the time", 100 * share);
  }
  if (first != nullptr) return headline_of(*first);
  if (hides_skipped_steps(explanation.trace))
    return "No cause was found, but a fused optimizer hides whether the scaler skips steps";
  return "As far as it was recorded, nothing stands out";
}

std::string trace_verdict(const Explanation& explanation) {
  const Analysis& trace = explanation.trace;
  const timeline::StepProfile& profile = trace.profile;
  if (!(profile.step_ms > 0))
    return "The trace holds no CUDA calls, kernels or ranges, so nothing can be told.";
  std::string text =
      fmt::format("{}. {} takes {} ms", leading_words(explanation),
                  trace.steps.empty()                                     ? "The trace"
                  : trace.step_source == timeline::StepSource::repetition ? "Each repeat of its kernels"
                                                                          : "A step",
                  milliseconds_text(profile.step_ms));
  // A long pause with work queued may be work that the profiler missed.
  const bool may_be_more = profile.of(timeline::IdleCause::queued) > 0.2 * profile.step_ms;
  if (trace.gpu)
    text += fmt::format(", and the GPU is busy for {}{:.0f}% of it", may_be_more ? "at least " : "",
                        100 * profile.busy_ms / profile.step_ms);
  return text + ".";
}

bool steps_overlap(const Analysis& one, const Analysis& other) {
  const auto range_of = [](std::vector<timeline::StepFigures> steps) {
    std::erase_if(steps,
                  [](const timeline::StepFigures& step) { return step.kind != timeline::StepKind::steady; });
    const auto [low, high] = std::ranges::minmax(steps, {}, &timeline::StepFigures::span_us);
    return std::pair(low.span_us, high.span_us);
  };
  if (one.steps.empty() || other.steps.empty()) return false;
  const auto [low, high] = range_of(one.steps);
  const auto [other_low, other_high] = range_of(other.steps);
  return low <= other_high && other_low <= high;
}

// People often raise the batch as they turn AMP on. Sequences of varying length differ by less.
std::string batch_difference(const Analysis& before, const Analysis& after) {
  const std::int64_t first = before.clues.batch.value_or(0), second = after.clues.batch.value_or(0);
  if (first <= 0 || second <= 0) return "";
  const double growth = static_cast<double>(second) / static_cast<double>(first);
  if (std::max(growth, 1 / growth) < 1.1) return "";
  return fmt::format(" But its first layer takes a batch of {} against {}: for each sample, it is {:.2f}x.",
                     with_commas(second), with_commas(first),
                     growth * before.profile.step_ms / after.profile.step_ms);
}

std::string change_verdict(const Explanation& explanation) {
  const double before = explanation.baseline->profile.step_ms;
  const double after = explanation.trace.profile.step_ms;
  if (!explanation.change) {
    return fmt::format(
        "The traces cannot be compared step for step: {}. What follows is the second alone. {}",
        timeline::why_not_comparable(*explanation.baseline, explanation.trace), trace_verdict(explanation));
  }
  const double ratio = before / after;
  std::string text = fmt::format("The second trace is {} ({:.2f}x): {} ms against {} ms.",
                                 ratio > 1.02   ? "faster"
                                 : ratio < 0.98 ? "slower"
                                                : "no faster",
                                 ratio, milliseconds_text(after), milliseconds_text(before));
  if (std::abs(ratio - 1) > 0.02 && steps_overlap(*explanation.baseline, explanation.trace))
    text += " Their steps' times overlap, so that may be noise; record more steps.";
  text += batch_difference(*explanation.baseline, explanation.trace);
  const double input_ms = explanation.change->parts.at(timeline::ChangePart::input);
  if (std::abs(input_ms) > 0.02 * before && after > input_ms) {
    text += fmt::format(
        " Waits for input changed by {} ms, which is not AMP's doing; without that it is {:.2f}x.",
        milliseconds_text(input_ms), before / (after - input_ms));
  }
  return text + " " + leading_words(explanation) + ".";
}

bool on_one_device(const Analysis& before, const Analysis& after) {
  return before.gpu.has_value() == after.gpu.has_value() &&
         (!before.gpu || before.gpu->name == after.gpu->name);
}

void add_pair_caveats(const Analysis& before, const Analysis& after, Explanation& explanation) {
  std::vector<std::string>& caveats = explanation.caveats;
  for (const std::string& warning : before.warnings)
    caveats.push_back("In the first trace, " + warning + ".");
  if (traced_amp(before) && !traced_amp(after)) {
    caveats.emplace_back("These look like an AMP trace and then an FP32 one; check their order.");
  } else if (traced_amp(before) || !traced_amp(after)) {
    caveats.emplace_back(fmt::format("{} FP32, so the change is not that of turning AMP on.",
                                     traced_amp(before) ? "Neither trace is" : "Both traces are"));
  }
  if (!on_one_device(before, after))
    caveats.emplace_back("The traces come from different devices, so the change is not precision's alone.");
  if (!before.has_shapes && after.has_shapes)
    explanation.limits.emplace_back(
        "The first trace has no shapes, so operations are matched by name and pass alone.");
}

std::string ranks_sentence(const timeline::Ranks& ranks, int described) {
  return fmt::format(
      "{}{}. The slowest is rank {}: apart from communication, it takes {} ms more than the quickest. The "
      "figures here are {}.",
      ranks.list.size(), ranks.numbered_by_file ? " traces with no ranks of their own, numbered by name" : "",
      ranks.slowest, short_ms(ranks.skew_ms),
      described == ranks.slowest ? "its own" : fmt::format("those of rank {}, the median", described));
}

std::string rate_sentence(const Rates& rates) {
  const Rate& longest = rates.operations[0];
  return fmt::format(
      "{:.{}f} TFLOP/s over the step{}{}. The longest, {}, {}.", rates.step_tflops,
      rates.step_tflops < 1 ? 3 : 1, peak_share_text(rates.step_peak_share),
      rates.coverage < 0.95
          ? fmt::format(", counting the {:.0f}% of matmul time that has shapes", 100 * rates.coverage)
          : "",
      operation_text(longest.operation), longest.text());
}

}  // namespace

Explanation explain(Analysis trace, std::optional<Analysis> baseline, std::optional<timeline::Ranks> ranks) {
  Explanation explanation{
      .trace = std::move(trace), .baseline = std::move(baseline), .ranks = std::move(ranks)};
  const Analysis& after = explanation.trace;
  const std::optional<Analysis>& before = explanation.baseline;
  if (before && timeline::why_not_comparable(*before, after).empty())
    explanation.change = timeline::change_between(*before, after);
  // Only then can a slower operation be put down to 16 bits.
  const bool has_fp32_twin = before && !traced_amp(*before) && on_one_device(*before, after);
  explanation.findings =
      find_causes(after, has_fp32_twin ? explanation.change : std::nullopt, explanation.ranks);
  explanation.holes = holes_in(after, explanation.findings);
  explanation.rates = rates_of(after, traced_gpu(after));
  explanation.headroom = headroom_of(after);
  if (explanation.headroom) explanation.forecast = forecast_within(*explanation.headroom, after);
  explanation.verdict = before ? change_verdict(explanation) : trace_verdict(explanation);
  explanation.precision_sentence = precision_sentence(after);
  explanation.headroom_sentence = describe_headroom(explanation);
  explanation.caveats = caveats_of(after);
  explanation.limits = limits_of(after);
  if (std::ranges::any_of(explanation.rates.operations,
                          [](const Rate& rate) { return rate.peak_share > 1; })) {
    explanation.limits.emplace_back(
        "FLOPs are counted from the shapes. An operation passes the card's peak where its algorithm, such as "
        "Winograd's or an FFT, needs fewer.");
  }
  if (before) {
    explanation.precision_sentence =
        fmt::format("first, {} Second, {}", precision_sentence(*before), explanation.precision_sentence);
    add_pair_caveats(*before, after, explanation);
  }
  return explanation;
}

std::vector<std::pair<std::string, std::string>> summary_lines(const Explanation& explanation) {
  std::vector<std::pair<std::string, std::string>> lines{{"Precision", explanation.precision_sentence}};
  // A pair has measured that.
  if (explanation.headroom || !explanation.change)
    lines.emplace_back("AMP could gain", explanation.headroom_sentence);
  if (explanation.trace.gpu && explanation.rates.coverage >= 0.5)
    lines.emplace_back("Achieved", rate_sentence(explanation.rates));
  if (explanation.ranks)
    lines.emplace_back("Ranks", ranks_sentence(*explanation.ranks, explanation.trace.rank.value_or(0)));
  for (const Hole& hole : explanation.holes) {
    if (explanation.verdict.find(hole.text) == std::string::npos)
      lines.emplace_back("Unexplained", hole.text + ".");
  }
  for (const std::string& caveat : explanation.caveats) lines.emplace_back("Note", caveat);
  return lines;
}

}  // namespace ampbench
