#include "reports/accuracy/model_conclusions.h"

#include <algorithm>
#include <cmath>

#include "harness/findings/causes.h"
#include "reports/accuracy/accuracy.h"

namespace ampbench {
namespace {

using accuracy::LoopMistake;
using accuracy::NarrowWeights;
using accuracy::Report;

constexpr double kHarmlessLostUpdates = 0.1;

constexpr const char* kRightLoop =
    "scaler = torch.amp.GradScaler(\"cuda\")  # once, before the loop\n"
    "scaler.scale(loss).backward()\nscaler.unscale_(optimizer)\n"
    "torch.nn.utils.clip_grad_norm_(model.parameters(), max_norm)  # if you clip\n"
    "scaler.step(optimizer)\nscaler.update()\noptimizer.zero_grad()\n";

std::string place_words(const accuracy::Place& place) {
  return (place.operation == "_to_copy" ? "a cast" : place.operation) +
         (place.source.empty() ? "" : " (" + place.source + ")");
}

const char* mistake_words(LoopMistake mistake) {
  switch (mistake) {
    case LoopMistake::clips_before_unscale:
      return "gradients are clipped before they are unscaled, so the limit is too tight by the loss scale";
    case LoopMistake::clears_before_step:
      return "gradients are cleared between backward and the optimizer's step, so it has none to apply";
    case LoopMistake::steps_on_scaled:
      return "optimizer.step() is called on gradients that are still multiplied by the loss scale";
    case LoopMistake::scaler_each_step:
      return "a new GradScaler is made in every step, so the scale never adapts";
    case LoopMistake::never_updates:
      return "scaler.update() is never called, so the scale never adapts";
    case LoopMistake::unscales_too_early:
      return "a scaled backward pass follows scaler.unscale_(), so its gradients reach the optimizer still "
             "scaled";
    case LoopMistake::no_scaler:
      return "the script runs in FP16 with no GradScaler, and without one its gradients vanish";
  }
  return "";
}

// FP16 with no scaler is a mistake only where this model's gradients need one.
bool does_harm(const Report& report, LoopMistake mistake) {
  if (mistake != LoopMistake::no_scaler) return true;
  return report.gradients &&
         std::ranges::any_of(report.gradients->scales, [](const accuracy::ScaleOutcome& outcome) {
           return outcome.scale == 1 && !outcome.safe && outcome.overflow == 0;
         });
}

const NarrowWeights* own_narrow_weights(const Report& report) {
  const auto found = std::ranges::find_if(report.narrow_weights, [&](const NarrowWeights& weights) {
    return name_of(weights.precision) == report.weights_type;
  });
  return found != report.narrow_weights.end() ? &*found : nullptr;
}

std::string narrow_words(const NarrowWeights& weights) {
  std::string text =
      weights.non_finite > 0
          ? fmt::format("one update makes {} of them NaN or infinite", percent_text(weights.non_finite))
          : fmt::format("{} of their updates round away", percent_text(weights.lost_updates));
  if (weights.flushed_state > 0.01)
    text +=
        fmt::format(", and {} of the optimizer's state becomes zero", percent_text(*weights.flushed_state));
  return fmt::format("at a learning rate of {:.3g}, {}", weights.learning_rate, text);
}

std::string headroom_words(const Report& report) {
  const auto fp16 =
      std::ranges::find(report.outputs, Precision::fp16, &accuracy::PrecisionOutputs::precision);
  if (fp16 == report.outputs.end() || fp16->error.first_overflow || !fp16->peak || !fp16->peak->value)
    return "";
  if (const auto& place = fp16->harmless_overflow)
    return fmt::format(" FP16 overflows at {}, but on this batch what follows absorbs it.",
                       place_words(*place));
  const double share = *fp16->peak->value / accuracy::kLargestHalf;
  return fmt::format(" On this batch FP16's largest value is {}, or {} of its limit, in {}{}.",
                     three_digits(fp16->peak->value), percent_text(share),
                     fp16->peak->module.empty() ? place_words(*fp16->peak) : "module " + fp16->peak->module,
                     share > 0.25 ? ", so another batch may overflow" : "");
}

}  // namespace

std::string origin_text(const Report& report, const accuracy::PrecisionOutputs& outputs) {
  if (!outputs.error.origin) return "the weights or the batch already hold values that are not finite";
  const accuracy::Place& origin = *outputs.error.origin;
  const std::string& name = *outputs.error.first_overflow;
  if (origin.is_constant) {
    return fmt::format("{} has the constant {:.3g}, which {} cannot hold, at {}", name,
                       origin.value.value_or(0), name_of(outputs.precision), place_words(origin));
  }
  if (origin.direction == Phase::backward)
    return fmt::format("forward is finite, but at any loss scale backward is not, first in {}, at {}", name,
                       origin.operation);
  const auto& fp32 = report.outputs[0].layers;
  const auto twin = std::ranges::find(fp32, origin.module, &accuracy::LayerError::name);
  const std::optional<double> value = origin.value         ? origin.value
                                      : twin != fp32.end() ? twin->largest_in_fp32
                                                           : std::nullopt;
  const bool too_large = outputs.precision == Precision::fp16 && value > accuracy::kLargestHalf;
  return fmt::format("the first value that is not finite comes from {}, at {}{}", name, place_words(origin),
                     too_large ? fmt::format(": it reaches {}, and FP16 ends at 65,504",
                                             with_commas(std::llround(std::min(*value, 1e18))))
                               : "");
}

std::string kept_text(const accuracy::Cure& cure) {
  const std::size_t count = cure.keep_fp32.size();
  if (count > 2) return fmt::format("{} modules", count);
  return (count == 1 ? "module " : "modules ") + join(cure.keep_fp32, " and ");
}

std::string cure_advice(const Report& report, const accuracy::Cure& cure) {
  std::string text = fmt::format("Keep {} in FP32, with the lines below. That was tried, and leaves {}",
                                 kept_text(cure), error_words(cure.error));
  if (const auto& wanted = report.outputs[0].error.loss; cure.error.loss && wanted)
    text += fmt::format(", and a loss of {:.5g} against FP32's {:.5g}", *cure.error.loss, *wanted);
  if (!cure.cost_ms || !cure.uncured_ms)
    return text + ". To see what that costs in time, run this on a GPU that has the type";
  return text + fmt::format(". On this {} it changes forward and backward, of {} ms, by {:+.3g} ms",
                            report.platform.device.kind == "cpu" ? "CPU" : "GPU",
                            milliseconds_text(*cure.uncured_ms), *cure.cost_ms);
}

std::vector<Finding> script_findings(const Report& report) {
  std::vector<Finding> findings;
  const NarrowWeights* own = own_narrow_weights(report);
  if (own != nullptr && (own->non_finite > 0 || own->lost_updates > kHarmlessLostUpdates ||
                         own->flushed_state > kHarmlessLostUpdates)) {
    findings.push_back(finding_of(
        Cause::low_precision_weights,
        {.evidence = fmt::format("the weights are {}, and {}", report.weights_type, narrow_words(*own)),
         .advice = "Keep the weights in FP32, and let autocast lower the operations",
         .code = "model = model.float()  # before the optimizer is made\nwith torch.autocast(\"cuda\", "
                 "dtype=torch.bfloat16):\n    loss = ...  # your forward pass and loss\n"}));
  }
  std::map<Cause, std::vector<std::string>> evidence;
  for (const LoopMistake mistake : report.loop_mistakes) {
    const bool is_order =
        mistake == LoopMistake::clips_before_unscale || mistake == LoopMistake::clears_before_step;
    if (does_harm(report, mistake))
      evidence[is_order ? Cause::loop_order : Cause::scaler_misuse].emplace_back(mistake_words(mistake));
  }
  for (const auto& [cause, words] : evidence) {
    const bool only_clears = report.loop_mistakes == std::vector{LoopMistake::clears_before_step};
    findings.push_back(finding_of(
        cause,
        {.evidence = join(words, "; "),
         .advice = "Keep to this order",
         .code = only_clears ? "loss.backward()\noptimizer.step()\noptimizer.zero_grad()\n" : kRightLoop}));
  }
  return findings;
}

std::string model_verdict(const Report& report, const std::string& on_precisions) {
  std::string text;
  if (const NarrowWeights* own = own_narrow_weights(report))
    text = fmt::format("Your weights are {}: {}. ", report.weights_type, narrow_words(*own));
  for (const Finding& finding : script_findings(report)) {
    if (!is_cause(finding, Cause::low_precision_weights)) text += headline_of(finding) + ". ";
  }
  if (report.weights_type != "fp32")
    return text + "With FP32 weights and autocast instead: " + on_precisions + headroom_words(report);
  return text + on_precisions + headroom_words(report) + " This assumes autocast, with FP32 master weights.";
}

}  // namespace ampbench
