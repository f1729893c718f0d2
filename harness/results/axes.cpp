#include "harness/results/axes.h"

#include <algorithm>
#include <set>

namespace ampbench {
namespace {

// NOLINTNEXTLINE(readability-function-size): a table, which grows by a row for each axis
std::vector<Axis> axis_table() {
  return {
      {.name = "batch",
       .field = &CaseSpec::batch,
       .help = "Batch sizes (default: the workload's)",
       .users = kWorkloads | kPlans,
       .label_place = 1,
       .nesting = 0},
      {.name = "precision",
       .field = &StepSettings::precision,
       .help = "fp32, tf32, fp16, bf16, fp8, torch-default; for a script also as-is",
       .users = kWorkloads | kTraces | kPlans | kBenchmarks | kScripts,
       .label_place = 0,
       .nesting = 99},
      {.name = "layout",
       .field = &StepSettings::layout,
       .help = "contiguous (default), channels_last",
       .users = kWorkloads | kTraces | kPlans | kBenchmarks | kScripts,
       .words = {"nchw", "nhwc"},
       .label_place = 3,
       .nesting = 1,
       .needs = &SubjectTraits::has_layouts},
      {.name = "autotune",
       .field = &StepSettings::autotune,
       .help = "off (default), on: time each convolution's algorithms, as cudnn.benchmark does",
       .users = kWorkloads | kTraces | kBenchmarks | kScripts,
       .words = {"", "autotune"},
       .label_place = 4,
       .nesting = 2,
       .needs = &SubjectTraits::has_convolutions},
      {.name = "optimizer",
       .field = &StepSettings::optimizer,
       .help = "sgd, adam, adamw (default: the workload's)",
       .users = kWorkloads | kPlans | kBenchmarks,
       .label_place = 6,
       .nesting = 4,
       .training_only = true},
      {.name = "optimizer_impl",
       .field = &StepSettings::optimizer_impl,
       .help = "single, foreach (default), fused",
       .users = kWorkloads | kPlans | kBenchmarks | kScripts,
       .label_place = 7,
       .nesting = 6,
       .training_only = true},
      {.name = "graph",
       .field = &StepSettings::graph,
       .help = "off (default), on: replay a CUDA graph; implies fused",
       .users = kWorkloads | kBenchmarks,
       .words = {"", "graph"},
       .label_place = 8,
       .nesting = 5},
      {.name = "attention",
       .field = &StepSettings::attention,
       .help = "unfused (default), fused",
       .users = kWorkloads | kPlans | kBenchmarks,
       .words = {"", "fused-attention"},
       .label_place = 5,
       .nesting = 9,
       .needs = &SubjectTraits::has_attention},
      {.name = "mode",
       .field = &StepSettings::mode,
       .help = "train (default), infer",
       .users = kWorkloads | kPlans | kScripts,
       .words = {"", "infer"},
       .label_place = 2,
       .nesting = 3},
      {.name = "data",
       .field = &StepSettings::data,
       .help = "Copy each batch from: device (default), pageable, pinned",
       .users = kWorkloads,
       .words = {"", "pageable", "pinned"},
       .label_place = 9,
       .nesting = 7},
      {.name = "read_loss",
       .field = &StepSettings::read_loss,
       .help = "off, on: read the loss back on every step",
       .users = kWorkloads,
       .words = {"", "read-loss"},
       .label_place = 10,
       .nesting = 8,
       .training_only = true},
      {.name = "compile",
       .field = &StepSettings::compile,
       .help = "off, on: torch.compile a script's model",
       .users = kScripts,
       .words = {"", "compiled"},
       .label_place = 11,
       .nesting = 10},
  };
}

std::vector<CaseSpec> multiplied(const std::vector<CaseSpec>& cases, const Axis& axis,
                                 const std::vector<Index>& values) {
  if (cases.size() * values.size() > kMostCases)
    throw InputError("more than {} cases; shorten the lists", kMostCases);
  std::vector<CaseSpec> product;
  for (const CaseSpec& spec : cases) {
    for (const Index value : values) axis.field.set(product.emplace_back(spec), value);
  }
  return product;
}

void drop_idle_choices(CaseSpec& spec, const CaseSpec& defaults) {
  // A graph holds no sync, and only the fused optimizer needs none.
  if (spec.settings.graph == Switch::on) spec.settings.optimizer_impl = OptimizerImpl::fused;
  for (const Axis& axis : all_axes()) {
    if (axis.training_only && spec.settings.mode == Mode::infer)
      axis.field.set(spec, axis.field.get(defaults));
  }
  if (spec.settings.mode == Mode::infer) spec.settings.read_loss = Switch::off;  // There is no loss to read.
}

}  // namespace

std::span<const Axis> all_axes() {
  static const std::vector<Axis> table = axis_table();
  return table;
}

std::string Axis::flag() const {
  std::string text = std::string("--") + name;
  std::ranges::replace(text, '_', '-');
  return text;
}

std::string Axis::text(Index value) const {
  return field.names ? field.names->name(value) : std::to_string(value);
}

std::vector<Index> Axis::parse(const FlagTexts& texts) const {
  if (!field.names) return whole_list(flag(), texts);
  const std::vector<std::size_t> places = name_list(flag(), texts, *field.names);
  return {places.begin(), places.end()};
}

std::vector<Index> Axes::chosen(const Axis& axis) const {
  const auto found = values.find(&axis);
  return found != values.end() ? found->second : std::vector<Index>();
}

std::vector<CaseSpec> case_matrix(const CaseSpec& first, const Axes& axes, const SubjectTraits& traits) {
  std::map<int, const Axis*> nested;
  for (const Axis& axis : all_axes()) nested[axis.nesting] = &axis;
  std::vector<CaseSpec> cases{first};
  for (const auto& [depth, axis] : nested) {
    const std::vector<Index> values = axes.chosen(*axis);
    if (!values.empty() && (axis->needs == nullptr || traits.*axis->needs))
      cases = multiplied(cases, *axis, values);
  }
  std::vector<CaseSpec> distinct;
  std::set<CaseSpec> seen;
  for (CaseSpec& spec : cases) {
    drop_idle_choices(spec, first);
    if (seen.insert(spec).second) distinct.push_back(spec);
  }
  return distinct;
}

}  // namespace ampbench
