#include "harness/subjects/engine/advice.h"

#include <algorithm>
#include <cmath>

#include "harness/core/text.h"
#include "harness/subjects/engine/alignment.h"
#include "harness/subjects/engine/matrix.h"

namespace ampbench {
namespace {

// By the 16-bit rule, which satisfies TF32's too.
std::size_t misaligned_count(const WorkloadSource& source, CaseSpec spec) {
  spec.settings.precision = Precision::fp16;
  const Model model = build_model(workload_sizes(source, spec), spec.settings);
  return misaligned_sizes(model, [](Precision) { return true; }).size();
}

// Rounds up each variable whose padding leaves fewer misaligned sizes. A count of layers or heads does not.
std::optional<Fix> padding_fix(const WorkloadSource& source, CaseSpec spec) {
  std::size_t left = misaligned_count(source, spec);
  std::vector<std::string> changes;
  std::vector<std::string> flags;
  const Workload workload = workload_sizes(source, spec)[0];
  for (const auto& [name, value] : workload.root.variables()) {
    const double rounded = 8 * std::ceil(value / 8);
    if (value != std::floor(value) || value < 1 || rounded == value) continue;
    CaseSpec trial = spec;
    std::erase_if(trial.overrides, [&](const auto& entry) { return folded(entry.first) == folded(name); });
    trial.overrides[name] = rounded;
    try {
      const std::size_t count = misaligned_count(source, trial);
      if (count >= left) continue;
      left = count;
    } catch (const InputError&) {
      continue;  // Another size, such as the number of heads, must divide it.
    }
    spec = trial;
    changes.push_back(fmt::format("{} to {}", name, rounded));
    flags.push_back(fmt::format("--set {}={}", name, rounded));
  }
  if (changes.empty()) return std::nullopt;
  return Fix{.name = "padded-sizes",
             .change = "Pad " + join(changes, ", "),
             .flags = join(flags, " "),
             .apply = [overrides = spec.overrides](CaseSpec& changed) { changed.overrides = overrides; }};
}

}  // namespace

const CaseResult* case_to_improve(const std::vector<CaseResult>& cases, const std::string& workload) {
  const auto rank = [](const CaseResult& result) {
    return std::pair(autocast_type(result.spec.settings.precision) == DType::f32,
                     result.timing->step_ms.median);
  };
  const CaseResult* best = nullptr;
  for (const CaseResult& result : cases) {
    if (result.spec.workload != workload || !result.timing) continue;
    CaseSpec alike = result.spec;
    if (best != nullptr) alike.settings.precision = best->spec.settings.precision;
    if (best == nullptr || (alike == best->spec && rank(result) < rank(*best))) best = &result;
  }
  return best;
}

std::vector<Fix> fixes_that_apply(const WorkloadSource& source, const CaseSpec& spec, bool on_gpu) {
  const StepSettings& now = spec.settings;
  const Model model = build_model(workload_sizes(source, spec), now);
  std::vector<Fix> fixes;
  const auto offer = [&]<class T>(bool applies, Fix fix, T StepSettings::*axis, T value) {
    if (!applies || now.*axis == value) return;
    fix.flags += " " + name_of(value);
    fix.apply = [axis, value](CaseSpec& changed) {
      changed.settings.*axis = value;
      if (changed.settings.graph == Switch::on && changed.settings.mode == Mode::train)
        changed.settings.optimizer_impl = OptimizerImpl::fused;
    };
    fixes.push_back(std::move(fix));
  };
  if (auto padding = padding_fix(source, spec)) fixes.push_back(std::move(*padding));
  const bool contiguous = now.layout == Layout::contiguous;
  offer(model.has_layouts(),
        {"layout", contiguous ? "Use channels-last" : "Use the contiguous layout", "--layout"},
        &StepSettings::layout, contiguous ? Layout::channels_last : Layout::contiguous);
  offer(model.uses<Convolution>(), {"search", "Set cudnn.benchmark", "--autotune"}, &StepSettings::autotune,
        Switch::on);
  offer(now.mode == Mode::train, {"fused-optimizer", "Fuse the optimizer", "--optimizer-impl"},
        &StepSettings::optimizer_impl, OptimizerImpl::fused);
  offer(/*applies=*/true, {"no-loss-read", "Stop reading the loss", "--read-loss"}, &StepSettings::read_loss,
        Switch::off);
  offer(on_gpu, {"graph", "Replay a CUDA graph", "--graph"}, &StepSettings::graph, Switch::on);
  offer(on_gpu && now.data == DataSource::pageable, {"pinned-memory", "Pin the batches", "--data"},
        &StepSettings::data, DataSource::pinned);
  offer(on_gpu && model.uses<Softmax>() && autocast_type(now.precision) != DType::f32,
        {"fused-attention", "Fuse attention", "--attention"}, &StepSettings::attention, Attention::fused);
  fixes.push_back({"larger-batch", "Double the batch", fmt::format("--batch {}", 2 * spec.batch),
                   [batch = 2 * spec.batch](CaseSpec& changed) { changed.batch = batch; }});
  return fixes;
}

Fix all_together(const std::vector<Fix>& fixes) {
  std::vector<std::string> flags;
  for (const Fix& fix : fixes) flags.push_back(fix.flags);
  return {"together", "All that gained, together", join(flags, " "), [fixes](CaseSpec& changed) {
            for (const Fix& fix : fixes) fix.apply(changed);
          }};
}

Advice advice_from(const Fix& fix, const CaseResult& unchanged, const CaseResult& changed) {
  const CaseResult& worst = unchanged.timing ? changed : unchanged;
  Advice advice{.fix = fix.name,
                .change = fix.change,
                .flags = fix.flags,
                .from = unchanged.spec,
                .status = worst.status,
                .reason = worst.reason};
  if (!worst.timing) return advice;
  const bool paired = changed.speedup && changed.speedup->paired;
  Stat ratio = paired ? Stat{changed.speedup->median, changed.speedup->low, changed.speedup->high}
                      : unpaired_speedup(unchanged.timing->step_ms, changed.timing->step_ms);
  const double samples = static_cast<double>(changed.spec.batch) / static_cast<double>(unchanged.spec.batch);
  for (double* figure : {&ratio.median, &ratio.low, &ratio.high}) *figure *= samples;
  advice.speedup = {.median = ratio.median,
                    .low = ratio.low,
                    .high = ratio.high,
                    .verdict = verdict_of(ratio),
                    .baseline = "unchanged",
                    .paired = paired};
  advice.step_ms = changed.timing->step_ms.median;
  advice.gain_ms = unchanged.timing->step_ms.median * (1 - 1 / ratio.median);
  return advice;
}

void rank_advice(std::vector<Advice>& advice) {
  std::ranges::stable_sort(advice, std::greater(),
                           [](const Advice& tried) { return tried.speedup ? tried.speedup->median : 0; });
}

}  // namespace ampbench
