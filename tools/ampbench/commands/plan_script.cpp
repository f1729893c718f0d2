#include "tools/ampbench/commands/plan_script.h"

#include <algorithm>
#include <cstdio>
#include <deque>

#include "harness/core/interrupt.h"
#include "harness/subjects/pytorch/stepper.h"
#include "reports/json/recorded_step_json.h"

namespace ampbench {
namespace {

using forecast::RecordedStep;

// Records each distinct list of operations once. TF32 changes no operation, and FP8 starts from BF16's.
class ScriptSteps {
 public:
  ScriptSteps(pytorch::Session& session, bool form_was_chosen)
      : session_(session), facts_(session.facts()), form_was_chosen_(form_was_chosen) {}

  [[nodiscard]] bool is_model() const { return !session_.options().attach.empty(); }
  [[nodiscard]] Precision baseline() const {
    return facts_.weights == "fp32" && facts_.sharded_by.empty() ? Precision::fp32 : Precision::as_is;
  }

  // On a CPU, a default optimizer loops over its tensors. Left alone, the agent records the form that CUDA
  // would choose.
  [[nodiscard]] bool takes_cuda_optimizer() const {
    return !is_model() && !facts_.on_gpu() && facts_.own.optimizer_impl == OptimizerImpl::single &&
           !form_was_chosen_;
  }

  forecast::Step step(const CaseSpec& spec) {
    CaseSpec plain = spec;
    plain.settings.precision = baseline();
    const RecordedStep& own = recorded(plain);
    // Weights that are already in the precision need no autocast.
    const Precision precision =
        name_of(spec.settings.precision) == facts_.weights ? baseline() : spec.settings.precision;
    forecast::Step step = step_of(precision == baseline() ? own : recorded(spec),
                                  precision == Precision::as_is ? written_precision() : precision);
    // Imposing CUDA's autocast costs Python time that a GPU would not, so the script's own is from the step
    // without it.
    step.own = {.extra_cpu_ms = own.python_ms,
                .input_wait_ms = own.input_wait_ms,
                .loader_ms = loader_ms_per_batch() * own.batches};
    step.notes.insert(step.notes.end(), notes_.begin(), notes_.end());
    return step;
  }

  void note(std::string text) { notes_.push_back(std::move(text)); }

 private:
  [[nodiscard]] Precision written_precision() const {
    if (facts_.autocast && facts_.has_scaler) return Precision::fp16;
    if (facts_.matmul_tf32) return Precision::tf32;
    return facts_.cudnn_tf32 || is_model() ? Precision::torch_default : Precision::fp32;
  }

  double loader_ms_per_batch() {
    if (!loader_ms_)
      loader_ms_ = facts_.loader && facts_.loader->workers > 0
                       ? pytorch::Stepper(session_).loader_ms_per_batch().value_or(0)
                       : 0;
    return *loader_ms_;
  }

  const RecordedStep& recorded(CaseSpec spec) {
    Precision& precision = spec.settings.precision;
    if (precision == Precision::tf32 || precision == Precision::torch_default) precision = Precision::fp32;
    if (precision == Precision::fp8) precision = Precision::bf16;
    if (precision == Precision::as_is && !facts_.autocast) precision = baseline();
    const auto known = std::ranges::find(recordings_, spec, [](const auto& entry) { return entry.first; });
    if (known != recordings_.end()) return known->second;
    if (!is_model()) fmt::print(stderr, "recording a step in {}\n", name_of(precision));
    pytorch::Imposed imposed = pytorch::imposed_by(spec, facts_);
    if (takes_cuda_optimizer()) imposed.spec.settings.optimizer_impl = OptimizerImpl::single;
    const Json order{{"order", "operations"},
                     {"case", encode(imposed)},
                     {"batch", spec.batch},
                     {"steps", precision == baseline() ? 2 : 1}};
    // A short script may end first, and is then started again.
    for (int attempt = 0; attempt < 2; ++attempt) {
      const std::vector<Json> replies = session_.ask(order);
      if (replies.empty() || !replies[0].contains("calls")) continue;
      decode(replies[0], recordings_.emplace_back(spec, RecordedStep{}).second);
      return recordings_.back().second;
    }
    throw InputError("the script ends before a step can be recorded; let it take 8 steps or more");
  }

  pytorch::Session& session_;
  pytorch::ScriptFacts facts_;
  bool form_was_chosen_;
  std::deque<std::pair<CaseSpec, RecordedStep>> recordings_;
  std::optional<double> loader_ms_;
  std::vector<std::string> notes_;
};

std::string planning_refusal(const CaseSpec& spec, const pytorch::ScriptFacts& facts) {
  const Precision precision = spec.settings.precision;
  if (precision == Precision::as_is) return "";
  if (!facts.sharded_by.empty())
    return facts.sharded_by + " owns this script's precision, so only as-is can be forecast";
  if (facts.weights != "fp32" && facts.weights != name_of(precision))
    return fmt::format("the weights are {}; load them in FP32 to compare precisions", facts.weights);
  return precision == Precision::fp16 && facts.weights == "fp32" ? facts.no_fp16 : "";
}

void add_script_notes(const pytorch::ScriptFacts& facts, ScriptSteps& steps) {
  if (!facts.on_gpu())
    steps.note(
        "The script ran on the CPU, and the forecast is for what CUDA would run in its place. Check the "
        "batch size, if the script chooses it by device.");
  steps.note(
      "The script's own Python time and its DataLoader's are this machine's. Copying batches to the GPU is "
      "left out.");
  if (facts.own.compile == Switch::on)
    steps.note(
        "The forecast is for eager PyTorch. torch.compile fuses operations, so your step should be faster.");
  if (facts.ranks > 1) steps.note("The forecast is for one rank, without communication.");
}

}  // namespace

std::vector<PlanEntry> script_entries(pytorch::ScriptOptions options, Axes axes) {
  defer_interrupts(SecondSignal::is_deferred);  // The script's processes must be ended first.
  options.inference = axes.chosen(&StepSettings::mode) == std::vector{Mode::infer};
  pytorch::Session session(options);
  const pytorch::ScriptFacts facts = session.facts();
  ScriptSteps steps(session, !axes.chosen(&StepSettings::optimizer_impl).empty());
  if (!steps.is_model()) add_script_notes(facts, steps);
  const bool is_fixed = facts.weights != "fp32" || !facts.sharded_by.empty();
  const bool were_chosen = !axes.chosen(&StepSettings::precision).empty();
  std::vector<Precision> precisions =
      planned_precisions(axes, !facts.convolutions.empty() || !facts.recurrent.empty());
  if (!were_chosen && is_fixed) precisions = {Precision::as_is};
  axes.choose(&StepSettings::precision, precisions);
  if (facts.optimizers.empty()) axes.choose(&StepSettings::mode, {Mode::infer});
  CaseSpec first{.workload = options.subject_name(),
                 .batch = std::max<Index>(1, facts.batch),
                 .settings = facts.own,
                 .subject = SubjectKind::pytorch};
  first.settings.autotune = first.settings.compile = Switch::off;
  if (steps.takes_cuda_optimizer()) first.settings.optimizer_impl = OptimizerImpl::foreach;

  std::vector<std::string> words;
  for (const std::string& word : options.command) words.push_back(shell_word(word));
  std::vector<PlanEntry> entries;
  for (const CaseSpec& spec : case_matrix(
           first, axes,
           {.has_layouts = facts.filter_rank >= 4, .has_convolutions = !facts.convolutions.empty()})) {
    forecast::PlannedCase planned{.spec = spec,
                                  .parameters = facts.parameters,
                                  .baseline = name_of(steps.baseline()),
                                  .refusal = planning_refusal(spec, facts),
                                  .measuring = steps.is_model()
                                                   ? "ampbench.run(model, inputs, layers=True)"
                                                   : "ampbench run --layers -- " + join(words, " ")};
    if (planned.refusal.empty()) {
      CaseSpec baseline = spec;
      baseline.settings.precision = steps.baseline();
      planned.step = steps.step(spec);
      planned.baseline_step = steps.step(baseline);
    }
    entries.push_back({std::move(planned)});
  }
  session.stop(/*for_good=*/true);
  return entries;
}

}  // namespace ampbench
