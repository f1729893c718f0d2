#include "harness/subjects/engine/matrix.h"

#include <algorithm>

#include "harness/core/kept_layers.h"
#include "harness/training/model.h"

namespace ampbench {
namespace {

std::vector<Precision> chosen_precisions(const Axes& axes, bool uses_cudnn, bool on_gpu) {
  std::vector<Precision> precisions = without_as_is(axes.chosen(&StepSettings::precision));
  if (precisions.empty()) {
    precisions = {Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16};
    if (!on_gpu) std::erase(precisions, Precision::tf32);
    // Elsewhere it is the same as fp32.
    if (on_gpu && uses_cudnn) precisions.insert(precisions.begin() + 1, Precision::torch_default);
  }
  std::ranges::stable_partition(precisions, [](Precision precision) { return precision == Precision::fp32; });
  return precisions;
}

// One --keep-fp32 serves many workloads, and each records only the patterns that it has layers for.
std::vector<std::string> patterns_in_use(std::vector<std::string> patterns, const Model& model) {
  std::erase_if(patterns, [&](const std::string& pattern) {
    return std::ranges::none_of(model.variants[0].layers, [&](const LayerRecord& layer) {
      return pattern_covers(pattern, layer.name);
    });
  });
  return patterns;
}

}  // namespace

std::vector<Workload> workload_sizes(const WorkloadSource& source, const CaseSpec& spec) {
  std::vector<Workload> sizes;
  for (int variant = 0; variant < spec.vary_shapes; ++variant) {
    sizes.push_back(read_workload(
        source, {.size = spec.size, .overrides = spec.overrides, .batch = spec.batch, .variant = variant}));
  }
  return sizes;
}

std::vector<CaseSpec> expand_cases(const WorkloadSource& source, Axes axes, bool on_gpu) {
  const Workload workload = read_workload(source, {axes.size, axes.overrides});
  CaseSpec first{.workload = workload.name,
                 .size = axes.size,
                 .batch = workload.batch,
                 .vary_shapes = axes.vary_shapes,
                 .overrides = axes.overrides};
  Variables declared = workload.root.variables();
  std::erase_if(first.overrides,
                [&](const auto& entry) { return find_variable(declared, entry.first) == nullptr; });
  first.settings.optimizer = workload.optimizer.kind;
  first.settings.read_loss = workload.read_loss ? Switch::on : Switch::off;

  Model model;
  for (const CaseSpec& spec :
       case_matrix(first, Axes().choose(&CaseSpec::batch, axes.chosen(&CaseSpec::batch)), {}))
    model = build_model(workload_sizes(source, spec), spec.settings);
  first.settings.keep_fp32 = patterns_in_use(axes.keep_fp32, model);
  std::vector<Attention> forms = axes.chosen(&StepSettings::attention);
  std::ranges::sort(forms);  // Unfused first, since it may be the other's baseline.
  axes.choose(&StepSettings::attention, forms);
  axes.choose(&StepSettings::precision,
              chosen_precisions(axes, model.uses<Convolution>() || model.uses<Rnn>(), on_gpu));
  return case_matrix(first, axes,
                     {.has_layouts = model.has_layouts(),
                      .has_convolutions = model.uses<Convolution>(),
                      .has_attention = model.uses<Softmax>()});
}

std::vector<CaseSpec> expand_traced_cases(const std::string& name, Axes axes, bool has_convolutions,
                                          bool on_gpu) {
  if (axes.chosen(&StepSettings::layout).empty())
    axes.choose(&StepSettings::layout, {Layout::contiguous, Layout::channels_last});
  axes.choose(&StepSettings::precision, chosen_precisions(axes, has_convolutions, on_gpu));
  return case_matrix({.workload = name, .batch = 1, .subject = SubjectKind::trace}, axes,
                     {.has_layouts = has_convolutions, .has_convolutions = has_convolutions});
}

}  // namespace ampbench
