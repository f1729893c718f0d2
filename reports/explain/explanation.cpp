#include "reports/explain/explanation.h"

#include "harness/core/text.h"

namespace ampbench {
namespace {

using timeline::Analysis;
using timeline::Arithmetic;

std::string arithmetic_words(Arithmetic type) {
  return std::array{
      "strict FP32", "TF32", "FP16", "BF16", "FP8", "another type", "a type that is not recorded"}
      .at(static_cast<std::size_t>(type));
}

std::string describe_precision(const Analysis& analysis) {
  const timeline::StepProfile& profile = analysis.profile;
  std::vector<std::pair<Arithmetic, double>> shares(profile.arithmetic_ms.begin(),
                                                    profile.arithmetic_ms.end());
  double total = 0;
  for (const auto& share : shares) total += share.second;
  const Arithmetic main = main_precision(analysis);
  if (main == Arithmetic::unknown)
    return "cannot be told: no matmul or convolution with a known type was seen.";
  std::erase_if(shares, [&](const auto& share) { return share.second < 0.005 * total; });
  std::ranges::stable_sort(shares, std::greater(), [](const auto& share) { return share.second; });
  std::vector<std::string> parts;
  for (const auto& [type, ms] : shares)
    parts.push_back(fmt::format("{:.0f}% {}", 100 * ms / total, arithmetic_words(type)));
  std::string text = main == Arithmetic::tf32 && shares.size() > 1 ? "TF32 in part" : arithmetic_words(main);
  if (shares.size() > 1) text += fmt::format(" (matmul and convolution time is {})", join(parts, ", "));
  if (const auto share = profile.step.tensor_core_share(); share && analysis.gpu)
    text += fmt::format(". Tensor cores do {:.0f}% of recognised matmul and convolution time", 100 * *share);
  return text + ".";
}

std::string describe_headroom(const Explanation& explanation) {
  if (!explanation.headroom) return "cannot be told without the GPU's kernels.";
  const Headroom& headroom = *explanation.headroom;
  if (headroom.speedup_if_fed < 1.02)
    return "next to nothing: what 16 bits can speed up already runs in them.";
  std::string text = fmt::format("at most {:.2f}x (modelled). Kernels could shed {} ms", headroom.speedup,
                                 milliseconds_text(headroom.kernel_ms));
  if (headroom.speedup_if_fed > 1.1 * headroom.speedup)
    text += fmt::format(", which would be {:.2f}x if the GPU never waited", headroom.speedup_if_fed);
  return text + ".";
}

std::string trace_verdict(const Explanation& explanation) {
  const Analysis& trace = explanation.trace;
  const timeline::StepProfile& profile = trace.profile;
  if (!(profile.step_ms > 0))
    return "The trace holds no CUDA calls, kernels or ranges, so nothing can be told.";
  std::string text =
      explanation.findings.empty() ? "nothing stands out" : headline_of(explanation.findings[0]);
  text = explanation.findings.empty() ? "As far as it was recorded, " + text : text;
  text += fmt::format(". {} takes {} ms",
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
  if (one.steps.empty() || other.steps.empty()) return false;
  const auto [low, high] = std::ranges::minmax(one.steps, {}, &timeline::StepFigures::span_us);
  const auto [other_low, other_high] = std::ranges::minmax(other.steps, {}, &timeline::StepFigures::span_us);
  return low.span_us <= other_high.span_us && other_low.span_us <= high.span_us;
}

std::string change_verdict(const Explanation& explanation) {
  const double before = explanation.baseline->profile.step_ms;
  const double after = explanation.trace.profile.step_ms;
  if (!(before > 0 && after > 0)) return "One of the traces is empty, so they cannot be compared.";
  const double ratio = before / after;
  std::string text = fmt::format("The second trace is {} ({:.2f}x): {} ms against {} ms.",
                                 ratio > 1.02   ? "faster"
                                 : ratio < 0.98 ? "slower"
                                                : "no faster",
                                 ratio, milliseconds_text(after), milliseconds_text(before));
  if (std::abs(ratio - 1) > 0.02 && steps_overlap(*explanation.baseline, explanation.trace))
    text += " Their steps' times overlap, so that may be noise; record more steps.";
  const double input_ms = explanation.change->parts.at(timeline::ChangePart::input);
  if (std::abs(input_ms) > 0.02 * before && after > input_ms) {
    text += fmt::format(
        " Waits for input changed by {} ms, which is not AMP's doing; without that it is {:.2f}x.",
        milliseconds_text(input_ms), before / (after - input_ms));
  }
  if (explanation.findings.empty()) return text + " In the second, nothing stands out.";
  return text + " " + headline_of(explanation.findings[0]) + ".";
}

void add_pair_limits(const Analysis& before, const Analysis& after, std::vector<std::string>& limits) {
  for (const std::string& warning : before.warnings) limits.push_back("In the first trace, " + warning + ".");
  if (traced_amp(before) || !traced_amp(after))
    limits.emplace_back("These do not look like an FP32 trace and then an AMP one; check their order.");
  if (before.gpu.has_value() != after.gpu.has_value() || (before.gpu && before.gpu->name != after.gpu->name))
    limits.emplace_back("The traces come from different devices, so the change is not precision's alone.");
  if (before.steps.empty() && !after.steps.empty())
    limits.emplace_back(
        "No step was found in the first trace, so all of it is compared with one step of the second.");
  if (!before.has_shapes && after.has_shapes)
    limits.emplace_back("The first trace has no shapes, so operations are matched by name and pass alone.");
}

}  // namespace

Arithmetic main_precision(const Analysis& analysis) {
  const timeline::StepProfile& profile = analysis.profile;
  const double wide_ms = profile.of(Arithmetic::fp32) + profile.of(Arithmetic::tf32);
  const double narrow_ms = profile.in_16_bits();
  if (profile.of(Arithmetic::fp8) > 0.25 * (wide_ms + narrow_ms)) return Arithmetic::fp8;
  if (profile.of(Arithmetic::other) > wide_ms + narrow_ms) return Arithmetic::other;
  if (wide_ms + narrow_ms <= profile.of(Arithmetic::unknown)) return Arithmetic::unknown;
  if (narrow_ms >= wide_ms)
    return profile.of(Arithmetic::bf16) > profile.of(Arithmetic::fp16) ? Arithmetic::bf16 : Arithmetic::fp16;
  return profile.of(Arithmetic::tf32) >= 0.005 * wide_ms ? Arithmetic::tf32 : Arithmetic::fp32;
}

Explanation explain(Analysis trace, std::optional<Analysis> baseline) {
  Explanation explanation{std::move(trace), std::move(baseline)};
  if (explanation.baseline)
    explanation.change = timeline::change_between(*explanation.baseline, explanation.trace);
  explanation.findings = find_causes(explanation.trace, explanation.change);
  explanation.headroom = headroom_of(explanation.trace);
  explanation.verdict = explanation.baseline ? change_verdict(explanation) : trace_verdict(explanation);
  explanation.precision_sentence = describe_precision(explanation.trace);
  if (explanation.baseline) {
    explanation.precision_sentence = fmt::format(
        "first, {} Second, {}", describe_precision(*explanation.baseline), explanation.precision_sentence);
    add_pair_limits(*explanation.baseline, explanation.trace, explanation.limits);
  }
  explanation.headroom_sentence = describe_headroom(explanation);
  std::ranges::move(limits_of(explanation.trace), std::back_inserter(explanation.limits));
  return explanation;
}

}  // namespace ampbench
