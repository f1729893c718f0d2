#include "harness/subjects/pytorch/script_subject.h"

#include "harness/core/text.h"
#include "harness/results/baselines.h"
#include "harness/results/labels.h"
#include "harness/subjects/pytorch/types_check.h"
#include "harness/timeline/readers/read_trace.h"

namespace ampbench::pytorch {
namespace {

// For four steps of an emulated type: over ten times the script's own, and long enough to be sure.
double patience_s(double first_step_ms) { return std::max(4.0, 4 * 10 * first_step_ms / 1000); }

// Hooks see nothing inside compiled code, or in a model with no modules, but the profiler does.
void check_profiled_types(CaseResult& result, const timeline::StepProfile& profile) {
  if (!result.layer_types.empty() || !result.spec.settings.keep_fp32.empty()) return;
  std::map<std::string, double> ms;
  for (const auto& [type, time] : profile.arithmetic_ms) {
    if (type != timeline::Arithmetic::unknown && time > 0) ms[name_of(type)] = time;
  }
  try {
    if (ms.empty() && result.spec.settings.precision != Precision::as_is)
      result.script->notes.emplace_back(
          "no matmul or convolution was seen, so the types that ran are not confirmed");
    if (const auto note = check_types(ms, result.spec.settings.precision, "the matmul time"))
      result.script->notes.push_back(*note);
  } catch (const Unsupported& refusal) {
    result = {.spec = result.spec,
              .status = Status::unsupported,
              .reason = refusal.what(),
              .parameters = result.parameters,
              .script = result.script};
  }
}

}  // namespace

ScriptSubject::Seen& ScriptSubject::seen(const CaseSpec& spec) {
  return seen_.at(std::ranges::find(cases_, spec) - cases_.begin());
}

std::unique_ptr<TimedCase> ScriptSubject::load(CaseResult& result) {
  // The sweep tries again with fewer neighbours, but a script's cases hold no memory of their own.
  std::optional<std::string>& out_of_memory = seen(result.spec).out_of_memory;
  if (out_of_memory) throw OutOfMemory("{}", *out_of_memory);
  stepper_.session().prepare_to_time(result.spec.settings.autotune, options_.times_search);
  CaseOptions options = options_.each;
  if (!options_.precisions_were_chosen && baseline_first_ms_)
    options.patience_s = patience_s(*baseline_first_ms_);
  try {
    auto loaded =
        std::make_unique<ScriptCase>(stepper_, result, case_label(result.spec, cases_), options,
                                     [this, &result](ScriptSampler& sampler) { record(sampler, result); });
    if (!baseline_first_ms_) baseline_first_ms_ = result.first_step_ms;
    return loaded;
  } catch (const OutOfMemory& error) {
    out_of_memory = error.what();
    throw;
  }
}

// The name is the user's, and must not become a path.
std::string ScriptSubject::trace_name(const CaseSpec& spec) const {
  std::string name = shortened(spec.workload, 60) + "-" + case_label(spec, cases_);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
  return "traces/" + name + ".json";
}

void ScriptSubject::record(ScriptSampler& sampler, CaseResult& result) {
  const bool keeps = !options_.trace_folder.empty();
  const bool with_kernels = options_.kernels && stepper_.facts().on_gpu();
  const std::filesystem::path path = keeps ? options_.trace_folder / trace_name(result.spec)
                                           : stepper_.session().workspace().path() / "trace.json";
  std::filesystem::create_directories(path.parent_path());
  fmt::print(stderr, "profiling {}\n", case_label(result.spec, cases_));
  timeline::Analysis analysis;
  // Other work on the machine can stall a few steps, which would then pass for a slow operation.
  const auto was_disturbed = [&] {
    return analysis.profile.all_matmul() > 1.5 * result.timing->step_ms.high;
  };
  for (int pass = 0; pass == 0 || (pass < 3 && was_disturbed()); ++pass) {
    const StepsReply reply = sampler.profiled_steps(path.string(), with_kernels);
    if (!result.peak_bytes) result.peak_bytes = reply.peak_bytes;
    analysis = timeline::analyse(timeline::read_trace(path));
  }
  if (keeps) result.trace = trace_name(result.spec);
  check_profiled_types(result, analysis.profile);
  if (!result.timing || (stepper_.facts().on_gpu() && !with_kernels)) return;
  if (with_kernels && !analysis.gpu)
    throw Unsupported("torch.profiler gave no GPU records; its CUPTI must suit the driver");
  if (was_disturbed())
    throw Error(
        "its operations took far longer under torch.profiler than a whole timed step; is the machine busy?");
  if (with_kernels) result.activity = {analysis.profile, analysis.warnings};
  const Profiled& own =
      seen(result.spec).pass.emplace(Profiled{std::move(analysis), result.timing->step_ms.median});
  const std::vector<CaseSpec> baselines = baseline_choices(result.spec);
  const bool has_baseline = !baselines.empty() && std::ranges::count(cases_, baselines[0]) > 0;
  options_.judge(result, own, has_baseline ? seen(baselines[0]).pass : std::nullopt);
}

void add_search_costs(std::vector<CaseResult>& cases) {
  const auto excess_ms = [](const CaseResult& result) {
    return std::max(0.0, *result.first_step_ms - result.timing->step_ms.median);
  };
  for (CaseResult& result : cases) {
    if (!result.timing || result.spec.settings.autotune == Switch::off) continue;
    CaseSpec unsearched = result.spec;
    unsearched.settings.autotune = Switch::off;
    const auto twin = std::ranges::find(cases, unsearched, &CaseResult::spec);
    const bool has_twin = twin != cases.end() && twin->timing;
    result.autotune_ms = std::max(0.0, excess_ms(result) - (has_twin ? excess_ms(*twin) : 0));
    // The gain, and so the payback, needs the twin.
    if (has_twin)
      result.search =
          SearchResult{.trial_ms = *result.autotune_ms, .ms_by_input_size = {*result.autotune_ms}};
  }
}

}  // namespace ampbench::pytorch
