#include "tools/ampbench/runner/suite.h"

#include <algorithm>

#include "harness/core/text.h"

namespace ampbench {
namespace {

// On a GPU, every workload. On a CPU, those that keep it under two minutes on two cores.
std::vector<WorkloadSource> suite_workloads(bool on_gpu) {
  if (on_gpu) {
    // The image models last: they have two thirds of the cases, and a run that is cut short should have the
    // rest.
    std::vector<WorkloadSource> all = builtin_workloads();
    std::ranges::stable_partition(all, [](const WorkloadSource& source) {
      return source.file != "resnet50.toml" && source.file != "mobilenet-v2.toml";
    });
    return all;
  }
  return {find_workload("linear"), find_workload("mlp"), find_workload("gru-lm"), find_workload("resnet50"),
          find_workload("gpt2")};
}

// Layout and the search add cases only where there are images. deepspeech2's time goes to its RNNs, and vit's
// to its matmuls.
Axes suite_axes(Axes axes, const WorkloadSource& source, bool on_gpu) {
  if (source.file == "deepspeech2.toml" || source.file == "vit.toml") return axes;
  const bool asks_about_fp8 = source.file == "mlp.toml" || source.file == "llama.toml";
  if (asks_about_fp8 && axes.chosen(&StepSettings::precision).empty()) {
    std::vector precisions{Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16,
                           Precision::fp8};
    if (!on_gpu) std::erase(precisions, Precision::tf32);
    axes.choose(&StepSettings::precision, precisions);
  }
  if (axes.chosen(&StepSettings::layout).empty())
    axes.choose(&StepSettings::layout, {Layout::contiguous, Layout::channels_last});
  if (axes.chosen(&StepSettings::autotune).empty() && on_gpu)
    axes.choose(&StepSettings::autotune, {Switch::off, Switch::on});
  return axes;
}

}  // namespace

void reject_unknown_variables(const std::vector<WorkloadSource>& sources, const WorkloadChoices& choices) {
  Variables declared;
  for (const WorkloadSource& source : sources)
    declared.merge(Variables(read_workload(source, choices).root.variables()));
  std::vector<std::string> names;
  for (const auto& entry : declared) names.push_back(entry.first);
  for (const auto& [name, value] : choices.overrides) {
    if (find_variable(declared, name) == nullptr)
      throw InputError("--set: unknown variable '{}'{}", name, suggestion(name, names));
  }
}

std::vector<Job> plan_jobs(const std::vector<WorkloadSource>& sources, const Axes& axes, const Job& common,
                           bool on_gpu) {
  const std::vector<WorkloadSource> chosen = sources.empty() ? suite_workloads(on_gpu) : sources;
  reject_unknown_variables(chosen, {axes.size, axes.overrides});
  std::vector<Job> jobs;
  for (const WorkloadSource& source : chosen) {
    Job job = common;
    job.source = source;
    job.may_compile =
        !sources.empty();  // On an H100, mobilenet-v2's engines would take longer than all the rest.
    job.cases = expand_cases(source, sources.empty() ? suite_axes(axes, source, on_gpu) : axes, on_gpu);
    job.want_every_case();
    const std::string& name = job.cases[0].workload;
    const auto namesake =
        std::ranges::find_if(jobs, [&](const Job& other) { return other.cases[0].workload == name; });
    if (namesake == jobs.end()) {
      jobs.push_back(std::move(job));
    } else if (namesake->source.text != source.text) {
      throw InputError("{} and {} are both named '{}'; change `name` in one", namesake->source.file,
                       source.file, name);
    }
  }
  return jobs;
}

void drop_repeats_of_fp32(std::vector<Job>& jobs, const Axes& axes, const Platform& platform) {
  const bool has_tf32 = parse_number(platform.device.compute_capability).value_or(8) >= 8;
  if (has_tf32 || !axes.chosen(&StepSettings::precision).empty()) return;
  for (Job& job : jobs) {
    std::erase_if(job.wanted, [&](std::size_t index) {
      return job.cases[index].settings.precision == Precision::torch_default;
    });
  }
}

std::string stand_ins_note(const Results& results) {
  std::vector<std::string> workloads;
  for (const CaseResult& result : results.cases) {
    const bool any = std::ranges::any_of(
        result.convolutions, [](const ConvolutionRecord& record) { return record.heuristic.stands_in; });
    if (any && std::ranges::count(workloads, result.spec.workload) == 0)
      workloads.push_back(result.spec.workload);
  }
  if (workloads.empty()) return {};
  return fmt::format(
      "To stay short, the default suite passes over convolution engines that cuDNN compiles at run time, "
      "which it "
      "prefers for parts of {}. PyTorch would use them, and so does `ampbench run {}`.",
      join(workloads, " and "), join(workloads, " "));
}

Job traced_job(const Axes& axes, const Job& common, bool on_gpu) {
  const bool has_convolutions =
      std::ranges::any_of(common.replay->ops, [](const TracedOp& op) { return op.convolution.has_value(); });
  Job job = common;
  job.cases = expand_traced_cases(common.replay->name, axes, has_convolutions, on_gpu);
  job.want_every_case();
  return job;
}

}  // namespace ampbench
