#include "harness/accuracy/cure.h"
#include "harness/core/text.h"
#include "harness/findings/rules.h"
#include "reports/accuracy/accuracy.h"
#include "reports/accuracy/model_conclusions.h"

namespace ampbench {
namespace {

using accuracy::Curve;
using accuracy::PrecisionOutputs;
using accuracy::Report;

// A finding, and the precision that it rules out. A wrong loop rules out none.
struct Harm {
  std::optional<Precision> precision;
  Finding finding;
};
using Harms = std::vector<Harm>;

std::string keep_flag_text(const Report& report, const accuracy::Cure& cure) {
  std::vector<std::string> patterns = report.keep_fp32;
  patterns.insert(patterns.end(), cure.keep_fp32.begin(), cure.keep_fp32.end());
  return "--keep-fp32 " + shell_word(join(patterns, ","));
}

std::string cure_words(const Report& report, const accuracy::Cure& cure) {
  return report.subject == SubjectKind::pytorch ? kept_text(cure) + " in FP32" : keep_flag_text(report, cure);
}

// With no cross-entropy, a last linear layer may give logits or values, and the stricter rule decides.
std::string doubt_about_logits(const accuracy::OutputError& error) {
  if (!accuracy::is_safe(error, /*are_logits=*/true)) return "";
  return fmt::format(
      ". Their relative error of {} decides, since no cross-entropy shows them to be logits; if they are, it "
      "is safe",
      three_digits(error.relative_error));
}

void judge_outputs(const Report& report, const PrecisionOutputs& outputs, Harms& harms) {
  if (outputs.status != Status::ok || outputs.error.safe) return;
  if (outputs.precision != Precision::fp32 && !report.outputs[0].error.safe) return;
  const std::string name = name_of(outputs.precision);
  std::string advice = outputs.precision == Precision::fp32 ? "Check the weights and the input's scale"
                       : outputs.error.first_overflow       ? "Use BF16, which has FP32's range"
                       : outputs.precision == Precision::bf16
                           ? "No few layers are to blame; use FP16 or TF32, which have three more bits"
                           : "No few layers are to blame; use strict FP32";
  const bool is_users = report.subject == SubjectKind::pytorch;
  const std::optional<std::string> code = outputs.cure ? outputs.cure->code : std::nullopt;
  if (outputs.cure)
    advice = is_users ? cure_advice(report, *outputs.cure)
                      : fmt::format("Pass {}, which was tried and leaves {}",
                                    keep_flag_text(report, *outputs.cure), error_words(outputs.cure->error));
  if (is_users && outputs.error.first_overflow) {
    if (!outputs.cure && outputs.precision == Precision::bf16)
      advice = "Run that operation outside autocast, on .float() inputs";
    harms.push_back({outputs.precision,
                     {.cause = "overflow",
                      .evidence = fmt::format("in {}, {}", name, origin_text(report, outputs)),
                      .advice = advice,
                      .code = code}});
    return;
  }
  const auto first =
      std::ranges::find(outputs.layers, outputs.error.first_overflow, &accuracy::LayerError::name);
  if (first != outputs.layers.end()) {
    const bool by_output =
        first->largest_in_fp32 > accuracy::kLargestHalf && outputs.precision == Precision::fp16;
    harms.push_back({outputs.precision,
                     {"overflow",
                      fmt::format("in {}, the first layer to overflow is {}{}", name, first->name,
                                  by_output ? fmt::format(": it reaches {} in FP32, and FP16 ends at 65,504",
                                                          three_digits(first->largest_in_fp32))
                                            : ", in its input, its weights or a value inside it"),
                      advice}});
    return;
  }
  const std::string largest =
      outputs.layers.empty()
          ? ""
          : fmt::format(", on values of up to {}", three_digits(outputs.layers.back().largest_in_fp32));
  harms.push_back({outputs.precision,
                   {.cause = "rounding",
                    .evidence = fmt::format("in {}, outputs differ from FP32's by up to {}{}, with {}{}",
                                            name, three_digits(outputs.error.max_abs_error), largest,
                                            error_words(outputs.error), doubt_about_logits(outputs.error)),
                    .advice = advice,
                    .code = code}});
}

void judge_gradients(Report& report, const accuracy::GradientAgreement& agreement, Harms& harms) {
  if (std::ranges::count(harms, agreement.precision, &Harm::precision) > 0 || !report.outputs[0].error.safe)
    return;
  const std::string name = name_of(agreement.precision);
  if (!agreement.cosine) {
    harms.push_back(
        {agreement.precision,
         {"overflow", "in " + name + ", gradients are not finite at any loss scale that was tried",
          "Use BF16, or keep in FP32 the last layer whose cosine is not finite"}});
  } else if (*agreement.cosine < 0.9) {
    // No finding: ResNet-50 shows this on a small batch, in PyTorch too, and trains none the worse.
    report.notes.push_back(
        fmt::format("In {}, the gradient's cosine with FP32's is {:.2f}. A norm over few samples can magnify "
                    "rounding so; whether it matters shows in the loss curves, with --steps.",
                    name, *agreement.cosine));
  }
}

const Curve* find_curve(const Report& report, Precision precision) {
  const auto found = std::ranges::find_if(report.training, [&](const Curve& curve) {
    return curve.precision == precision && curve.loop == LoopOrder::correct;
  });
  return found != report.training.end() ? &*found : nullptr;
}

// True if `curve` makes under `share` of the progress that `twin` makes, and that progress is more than
// noise.
bool lags(const Curve& curve, const Curve* twin, double share) {
  if (twin == nullptr || !twin->final_loss() || !twin->loss[0]) return false;
  const double start = *twin->loss[0];
  const double fall = start - twin->final_loss().value_or(start);
  return fall > 0.05 * std::abs(start) && !(start - curve.final_loss().value_or(NAN) >= share * fall);
}

void judge_curve(const Report& report, const Curve& curve, Harms& harms) {
  const Curve* twin =
      find_curve(report, curve.loop == LoopOrder::correct ? Precision::fp32 : curve.precision);
  const std::string losses = twin == nullptr
                                 ? ""
                                 : fmt::format("the loss goes from {} to {}, against {} for {}",
                                               three_digits(curve.loss[0]), three_digits(curve.final_loss()),
                                               three_digits(twin->final_loss()), curve_name(*twin));
  const std::string evidence = fmt::format("in {}, {}", curve_name(curve), losses);
  if (curve.loop != LoopOrder::correct) {
    if (lags(curve, twin, 0.5)) harms.push_back({std::nullopt, {"loop-order", evidence, kRightLoopOrder}});
    return;
  }
  // The first steps may be skipped while the scale settles, and so do not count.
  int settled = 0;
  while (settled < std::ssize(curve.skipped_steps) && curve.skipped_steps[settled] == settled) ++settled;
  const bool collapsed = !curve.loss_scale.empty() && curve.loss_scale.back() < 1;
  const bool keeps_skipping =
      std::ssize(curve.skipped_steps) - settled > std::max<std::ptrdiff_t>(5, std::ssize(curve.loss) / 5);
  const bool blew_up = !curve.final_loss() && twin != nullptr && twin->final_loss();
  if (collapsed || keeps_skipping || blew_up) {
    harms.push_back({curve.precision,
                     {"overflow",
                      fmt::format("{}, and {} of {} steps were skipped", evidence, curve.skipped_steps.size(),
                                  curve.loss.size()),
                      "Use BF16, or keep the layer that overflows in FP32"}});
  } else if (curve.loss.size() >= 10 * (curve.skipped_steps.size() + 3) && lags(curve, twin, 0.75)) {
    harms.push_back(
        {curve.precision,
         {"rounding", evidence, "Try another --seed; if the gap stays, use a precision with more bits"}});
  }
}

std::string verdict_of(const Report& report, const Harms& harms) {
  std::vector<std::string> safe;
  std::vector<std::string> sentences;
  for (const PrecisionOutputs& outputs : report.outputs) {
    const std::string name = name_of(outputs.precision);
    const auto harm = std::ranges::find(harms, outputs.precision, &Harm::precision);
    if (outputs.precision == Precision::fp32 && harm != harms.end())
      return "FP32 itself is not finite, so no precision can be judged.";
    if (outputs.status != Status::ok) {
      sentences.push_back(name + (report.subject == SubjectKind::pytorch
                                      ? " could not be checked: " + outputs.reason + "."
                                      : " cannot run on this device."));
    } else if (harm == harms.end()) {
      if (outputs.precision != Precision::fp32) safe.push_back(name);
    } else {
      const std::string what = outputs.error.first_overflow ? "overflows at " + *outputs.error.first_overflow
                               : harm->finding.cause == "overflow" ? "overflows in training"
                               : outputs.error.safe                ? "has sound outputs, but learns less"
                                                                   : "changes the outputs";
      sentences.push_back(
          fmt::format("{} {}{}.", name, what,
                      outputs.cure ? "; it is safe with " + cure_words(report, *outputs.cure) : ""));
    }
  }
  if (!safe.empty())
    sentences.insert(
        sentences.begin(),
        fmt::format("Safe{}: {}.", report.real_weights ? "" : " with random weights", join(safe, ", ")));
  std::vector<std::string> wrong;
  for (const Harm& harm : harms) {
    if (!harm.precision && wrong.empty())
      wrong.emplace_back("The wrong loop order stops the loss from falling.");
  }
  sentences.insert(sentences.end(), wrong.begin(), wrong.end());
  return sentences.empty() ? "Only FP32 ran; name another --precision to compare with it."
                           : join(sentences, " ");
}

}  // namespace

void conclude(Report& report) {
  Harms harms;
  for (const PrecisionOutputs& outputs : report.outputs) judge_outputs(report, outputs, harms);
  if (report.gradients) {
    for (const accuracy::GradientAgreement& agreement : report.gradients->agreement)
      judge_gradients(report, agreement, harms);
  }
  for (const Curve& curve : report.training) judge_curve(report, curve, harms);
  report.verdict = verdict_of(report, harms);
  if (!report.unlike_the_checkpoint.empty()) {
    report.verdict = fmt::format(
        "This is not the checkpoint's model: its config.json has {}. For the workload as it is: {}",
        join(report.unlike_the_checkpoint, "; "), report.verdict);
  }
  if (report.subject == SubjectKind::pytorch) {
    report.verdict = model_verdict(report, report.verdict);
    report.findings = script_findings(report);
  }
  for (Harm& harm : harms) report.findings.push_back(std::move(harm.finding));
  rank_findings(report.findings);
}

}  // namespace ampbench
