#include "harness/subjects/pytorch/cases.h"

#include <algorithm>

#include "harness/core/kept_layers.h"

namespace ampbench::pytorch {
namespace {

std::vector<Precision> default_precisions(const ScriptFacts& facts) {
  using enum Precision;
  std::vector<Precision> precisions{as_is, fp32, tf32, fp16, bf16};
  // A GPU's FP16 is worth a look even with no fast unit, as it saves memory. A CPU gets a workload's three.
  std::erase_if(precisions, [&](Precision precision) {
    return (precision == tf32 || (precision == bf16 && facts.on_gpu())) && !facts.has_units_for(precision);
  });
  return precisions;
}

}  // namespace

std::vector<CaseSpec> script_cases(const std::string& name, const ScriptFacts& facts, Axes axes) {
  std::vector<Precision> precisions = axes.chosen(&StepSettings::precision);
  if (precisions.empty()) precisions = default_precisions(facts);
  // Baselines first.
  for (const Precision baseline : {Precision::fp32, Precision::as_is})
    std::ranges::stable_partition(precisions, [&](Precision precision) { return precision == baseline; });
  axes.choose(&StepSettings::precision, precisions);
  if (facts.optimizers.empty()) axes.choose(&StepSettings::mode, {Mode::infer});
  require_matches(axes.keep_fp32, facts.modules);

  CaseSpec written{.workload = name,
                   .batch = std::max<Index>(1, facts.batch),
                   .settings = facts.own,
                   .subject = SubjectKind::pytorch};
  if (precisions[0] == Precision::as_is) written.as_written = facts.own;
  const bool has_convolutions = !facts.convolutions.empty();
  std::vector<CaseSpec> cases;
  if (written.as_written)
    cases = case_matrix(written, Axes().choose(&StepSettings::mode, axes.chosen(&StepSettings::mode)), {});
  for (CaseSpec spec : case_matrix(
           written, axes, {.has_layouts = facts.filter_rank >= 4, .has_convolutions = has_convolutions})) {
    if (spec.settings.precision != Precision::as_is) spec.settings.keep_fp32 = axes.keep_fp32;
    if (std::ranges::count(cases, spec) == 0) cases.push_back(spec);
  }
  // Each value of this one needs a process of its own.
  std::ranges::stable_partition(
      cases, [&](const CaseSpec& spec) { return spec.settings.autotune == facts.own.autotune; });
  return cases;
}

std::string refusal_of(const CaseSpec& spec, const ScriptFacts& facts) {
  const Precision precision = spec.settings.precision;
  if (!facts.sharded_by.empty() && spec.settings != facts.own)
    return facts.sharded_by +
           " owns this script's precision and weights; change its own mixed-precision setting, and compare "
           "two runs";
  if (precision == Precision::fp8)
    return "autocast has no FP8; convert the model with torchao and run it as-is, or ask `plan` for a "
           "forecast";
  if (facts.weights != "fp32" && precision != Precision::as_is)
    return fmt::format(
        "the weights are already {}, and autocast works from FP32 ones; load them in FP32 to compare "
        "precisions",
        facts.weights);
  if (precision == Precision::fp16 && spec.settings.mode == Mode::train && facts.uses_lbfgs)
    return "LBFGS cannot be used with the loss scaler that FP16 needs";
  if (precision == Precision::fp16) return facts.no_fp16;
  if ((precision == Precision::tf32 || precision == Precision::torch_default) &&
      !facts.has_units_for(Precision::tf32))
    return "TF32 needs a GPU of compute capability 8.0 or later";
  return "";
}

std::vector<Fix> script_fixes(const CaseSpec& spec, const ScriptFacts& facts) {
  std::vector<Fix> fixes;
  const auto offer = [&]<class T>(bool applies, const char* name, const char* change, T StepSettings::*axis,
                                  T value) {
    if (!applies || spec.settings.*axis == value || !facts.sharded_by.empty()) return;
    fixes.push_back({name, change, axis_of(axis).flag() + " " + name_of(value),
                     [axis, value](CaseSpec& changed) { changed.settings.*axis = value; }});
  };
  offer(facts.filter_rank >= 4, "layout", "Use channels-last", &StepSettings::layout, Layout::channels_last);
  offer(facts.filter_rank >= 4, "layout", "Use the contiguous layout", &StepSettings::layout,
        Layout::contiguous);
  offer(spec.settings.mode == Mode::train, "fused-optimizer", "Fuse the optimizer",
        &StepSettings::optimizer_impl, OptimizerImpl::fused);
  offer(/*applies=*/true, "compile", "Use torch.compile", &StepSettings::compile, Switch::on);
  // Last, since it needs a process of its own.
  offer(facts.on_gpu() && !facts.convolutions.empty(), "search", "Set cudnn.benchmark",
        &StepSettings::autotune, Switch::on);
  return fixes;
}

}  // namespace ampbench::pytorch
