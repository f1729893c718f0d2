#include "harness/subjects/pytorch/script_case.h"

#include "harness/core/kept_layers.h"
#include "harness/subjects/pytorch/cases.h"
#include "harness/subjects/pytorch/code_lines.h"
#include "harness/subjects/pytorch/types_check.h"

namespace ampbench::pytorch {
namespace {

constexpr std::size_t kLayerSteps = 7;

std::string own_precision(const ScriptFacts& facts) {
  if (facts.weights != "fp32") return facts.weights + " weights";
  if (facts.autocast) return name_of(*facts.autocast) + " autocast";
  if (!facts.has_units_for(Precision::tf32)) return "fp32";
  if (facts.matmul_tf32) return "tf32";
  return facts.cudnn_tf32 && !facts.convolutions.empty() ? "fp32 with TF32 convolutions" : "fp32";
}

// In the order in which they first ran. A module that runs only in some steps counts as 0 in the others.
std::vector<LayerResult> median_layers(const std::vector<Step>& steps) {
  std::vector<LayerResult> layers;
  std::map<std::pair<std::string, Phase>, std::vector<double>> samples;
  for (const Step& step : steps) {
    for (const LayerResult& layer : step.layers) {
      std::vector<double>& times = samples[{layer.name, layer.direction}];
      if (times.empty()) layers.push_back(layer);
      times.push_back(layer.ms);
    }
  }
  for (LayerResult& layer : layers) {
    std::vector<double>& times = samples[{layer.name, layer.direction}];
    times.resize(steps.size());
    layer.ms = median_of(times);
  }
  return layers;
}

}  // namespace

ScriptCase::ScriptCase(Stepper& stepper, CaseResult& result, const std::string& label,
                       const CaseOptions& options, Recording recording)
    : stepper_(stepper),
      result_(result),
      options_(options),
      recording_(std::move(recording)),
      sampler_(stepper, result.spec, result.spec.workload + " " + label) {
  describe();
  const std::vector<Step> steps = first_steps();
  result.first_step_ms = steps[0].ms;
  result.loss_first = steps[0].loss;
  if (result.spec.settings.mode == Mode::train) result.loss_last = steps.back().loss;
  for (const Step& step : steps) {
    if (step.compilations > 0) result.compile_ms = result.compile_ms.value_or(0) + step.ms;
  }
  note_types(steps[1].types);
  timer_.emplace(sampler_, TimerSettings{.budget_ms = 1000 * options.budget_s,
                                         .cycle = sampler_.cycle(),
                                         .has_scaler = sampler_.imposed().loss_scale.has_value(),
                                         .marks_stages = false});
  timer_->warm_up();
  if (options.nsight) sampler_.profiled_steps("", /*with_kernels=*/false);
}

void ScriptCase::describe() {
  const ScriptFacts& facts = stepper_.facts();
  const Precision precision = result_.spec.settings.precision;
  result_.parameters = facts.parameters;
  const Precision narrow =
      precision == Precision::as_is ? facts.autocast.value_or(Precision::fp32) : precision;
  result_.native = autocast_type(narrow) == DType::f32 || facts.has_units_for(narrow);
  result_.script = {.framework = facts.framework,
                    .optimizers = facts.optimizers,
                    .ranks = facts.ranks,
                    .backward_passes = facts.backward_passes,
                    .loader = facts.loader,
                    .own_precision = own_precision(facts),
                    .code = code_for(sampler_.imposed(), facts)};
}

std::vector<Step> ScriptCase::first_steps() {
  std::string refusal = refusal_of(result_.spec, stepper_.facts());
  if (refusal.empty()) refusal = stepper_.refusal(sampler_.imposed());
  if (!refusal.empty()) throw Unsupported("{}", refusal);
  const auto patience_s = result_.native ? std::nullopt : options_.patience_s;
  try {
    return sampler_.first_steps(patience_s);
  } catch (const OrderTimedOut&) {
    if (!patience_s) throw;
    throw Unsupported(
        "this device only emulates the type, and four steps took over {:.0f} s; name it in --precision to "
        "time it anyway",
        *patience_s);
  }
}

void ScriptCase::note_types(const std::map<std::string, std::string>& types) {
  const StepSettings& settings = result_.spec.settings;
  result_.layer_types = with_tf32_named(types, settings.precision, stepper_.facts());
  std::map<std::string, double> counts;
  for (const auto& [name, type] : types) counts[type] += is_kept(settings.keep_fp32, name) ? 0 : 1;
  if (const auto note = check_types(counts, settings.precision, "the layers"))
    result_.script->notes.push_back(*note);
}

void ScriptCase::round() {
  timer_->round();
  if (options_.layers && layer_steps_.size() < kLayerSteps)
    layer_steps_.push_back(sampler_.usual_steps({{Watch::layers, 1}}, "measure").at(0));
}

void ScriptCase::conclude() {
  Timing& timing = result_.timing.emplace(timer_->timing());
  timing.steps_per_block = sampler_.fitted(timing.steps_per_block);
  if (!stepper_.facts().on_gpu()) timing.launch_bound = false;
  result_.loss_scale = sampler_.imposed().loss_scale;
  result_.peak_bytes = sampler_.peak_bytes();
  result_.layers = median_layers(layer_steps_);
  std::vector<std::string>& notes = result_.script->notes;
  if (sampler_.loss_broke()) notes.emplace_back(kBrokenLoss);
  if (sampler_.shapes_vary())
    notes.emplace_back("batches differ in shape, and that spread is in the interval");
  if (options_.layers && result_.layers.empty())
    notes.emplace_back("--layers sees no modules in compiled or scripted code");
  if (sampler_.moved_bce() && autocast_type(result_.spec.settings.precision) != DType::f32)
    notes.emplace_back("CUDA's autocast refuses BCELoss, so it ran outside; use BCEWithLogitsLoss");
  if (result_.spec.settings.autotune != stepper_.facts().own.autotune && !stepper_.facts().on_gpu())
    notes.emplace_back("cudnn.benchmark does nothing on a CPU");
}

}  // namespace ampbench::pytorch
