// The causes that harm the training itself.
#include "harness/core/text.h"
#include "harness/findings/rule_list.h"
#include "harness/timeline/mistakes.h"

namespace ampbench::rules {
namespace {

constexpr const char* kScaledStep =
    "scaler.scale(loss).backward()\nscaler.step(optimizer)\nscaler.update()\noptimizer.zero_grad()";
constexpr const char* kOneScaler = "scaler = torch.amp.GradScaler()  # Once, before the loop.\n";

bool remakes_scaler(const Evidence& seen) {
  return seen.loop.scalers_made >= 2 && seen.loop.scaler_updates >= 2;
}

}  // namespace

Outcome loop_order(const Evidence& seen) {
  const timeline::LoopCounts& loop = seen.loop;
  std::vector<std::string> mistakes;
  Fixes fixes;
  if (loop.clips_before_unscale > 0) {
    mistakes.push_back(fmt::format(
        "gradients are clipped before they are unscaled ({}), so the limit is too tight by the loss scale",
        times_text(loop.clips_before_unscale)));
    fixes.add("Unscale them before clipping",
              "scaler.unscale_(optimizer)\ntorch.nn.utils.clip_grad_norm_(model.parameters(), max_norm)");
  }
  if (loop.clears_before_step > 0) {
    mistakes.push_back(fmt::format(
        "gradients are cleared between backward and the optimizer's step ({}), so it has none to apply",
        times_text(loop.clears_before_step)));
    fixes.add(
        "Call zero_grad() after the step",
        loop.scaler_updates > 0 ? kScaledStep : "loss.backward()\noptimizer.step()\noptimizer.zero_grad()");
  }
  if (loop.discarded_passes > 0) {
    mistakes.push_back(
        fmt::format("the gradients of {} of {} backward passes are cleared before any optimizer step uses "
                    "them, so those micro-batches are thrown away",
                    loop.discarded_passes, loop.backward_passes));
    fixes.add("When accumulating, call zero_grad() only after a step",
              fmt::format("if (i + 1) % accumulation_steps == 0:\n    {}\n    optimizer.zero_grad()",
                          loop.scaler_updates > 0 ? "scaler.step(optimizer)\n    scaler.update()"
                                                  : "optimizer.step()"));
  }
  if (mistakes.empty()) return std::nullopt;
  return fixes.for_the(join(mistakes, "; "), seen.step_ms);
}

// A scaler that has settled skips about one step in 2,000. One that is made anew never gets to settle.
Outcome overflow(const Evidence& seen) {
  const int skipped = seen.loop.skipped_steps, updates = seen.loop.scaler_updates;
  if (skipped < std::min(2, std::max(1, updates)) || skipped * 5 < updates || remakes_scaler(seen))
    return std::nullopt;
  const bool has_bf16 = !seen.gpu || seen.gpu->ability(Precision::bf16) == Ability::tensor_core;
  return Diagnosis{.evidence = fmt::format("the scaler found infinite gradients and skipped {} of {} steps, "
                                           "which is normal only in the first dozen or so of a run",
                                           skipped, updates),
                   .advice = fmt::format("{} the layer that overflows in FP32; `ampbench accuracy` finds it",
                                         has_bf16 ? "Use BF16, or keep" : "Keep"),
                   .ms = seen.step_ms * skipped / std::max(1, updates),
                   .tentative = skipped == 1};
}

Outcome scaler_misuse(const Evidence& seen) {
  const timeline::LoopCounts& loop = seen.loop;
  if (remakes_scaler(seen)) {
    return Diagnosis{
        .evidence = fmt::format(
            "a new GradScaler is made in the loop ({}), so its scale starts afresh and never adapts{}",
            times_text(loop.scalers_made),
            loop.skipped_steps > 0
                ? fmt::format("; it skipped {} of {} steps", loop.skipped_steps, loop.scaler_updates)
                : ""),
        .advice = "Make it once, before the loop",
        .ms = seen.step_ms,
        .code = std::string(kOneScaler) + kScaledStep};
  }
  if (seen.trace == nullptr || seen.amp != Precision::fp16) return std::nullopt;
  if (loop.steps_on_scaled_gradients > 0) {
    // Without the inputs' types, the loss may have been multiplied by any number.
    return Diagnosis{
        .evidence = fmt::format("the loss is scaled, but optimizer.step() runs on gradients that were never "
                                "unscaled ({}), so they are too large by the loss scale",
                                times_text(loop.steps_on_scaled_gradients)),
        .advice = "Step through the scaler, and then update it",
        .ms = seen.step_ms,
        .code = kScaledStep,
        .tentative = !seen.trace->has_shapes};
  }
  if (loop.scaled_losses > 2 && loop.unscales > 2 && loop.optimizer_steps > 2 && loop.scaler_updates == 0) {
    return Diagnosis{.evidence = fmt::format(
                         "the scale is not updated in {} steps, so it cannot back off after an overflow",
                         loop.optimizer_steps),
                     .advice = "Call scaler.update() after each step",
                     .ms = seen.step_ms,
                     .code = kScaledStep};
  }
  const bool unscaled_fp16 = seen.trace->profile.of(timeline::Arithmetic::fp16) > 0 &&
                             loop.backward_passes > 0 && loop.optimizer_steps > 0 &&
                             loop.multiplied_losses + loop.unscales + loop.scaler_updates == 0;
  if (!unscaled_fp16 || seen.trace->clues.optimizer.weights == timeline::Arithmetic::fp16)
    return std::nullopt;
  return Diagnosis{
      .evidence = "it trains in FP16 and the loss is not scaled, so small gradients may flush to zero",
      .advice = "Use a GradScaler",
      .code = std::string(kOneScaler) + kScaledStep,
      .tentative = true};
}

// Adam in FP16 is sure to go wrong. Many train with BF16 weights knowingly, and lose only a little.
Outcome low_precision_weights(const Evidence& seen) {
  if (seen.trace == nullptr) return std::nullopt;
  const timeline::OptimizerClues& optimizer = seen.trace->clues.optimizer;
  if (!is_16_bit(optimizer.weights) || !timeline::is_plain_optimizer(optimizer.name)) return std::nullopt;
  const bool in_fp16 = optimizer.weights == timeline::Arithmetic::fp16;
  const bool divides_by_zero = in_fp16 && optimizer.name != "SGD";
  return Diagnosis{
      .evidence = fmt::format(
          "{} updates weights that are themselves {}, {}", optimizer.name, in_fp16 ? "FP16" : "BF16",
          divides_by_zero ? "in which its default epsilon is zero and small squared gradients vanish, so the "
                            "loss is likely to be NaN"
                          : "so an update that is small beside its weight is rounded away"),
      .advice = "Keep the weights in FP32, and let autocast make the 16-bit copies",
      .ms = divides_by_zero ? std::optional(seen.step_ms) : std::nullopt,
      .code = fmt::format(
          "model = model.float()\nwith torch.autocast(\"{}\", dtype=torch.{}):{}\n    output = model(inputs)",
          seen.trace->gpu || seen.trace->clues.ran_on_a_gpu ? "cuda" : "cpu",
          in_fp16 ? "float16" : "bfloat16", in_fp16 ? "  # With a GradScaler." : ""),
      .tentative = !divides_by_zero};
}

}  // namespace ampbench::rules
