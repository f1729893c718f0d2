#include "tools/ampbench/commands/plan_subjects.h"

#include <algorithm>
#include <cstdio>

#include "harness/catalogue/forecast/traced_step.h"
#include "harness/catalogue/steps/workload_step.h"
#include "harness/timeline/readers/read_trace.h"
#include "tools/ampbench/runner/suite.h"

namespace ampbench {

std::vector<Precision> planned_precisions(const Axes& axes, bool uses_cudnn) {
  using enum Precision;
  std::vector<Precision> precisions = axes.chosen(&StepSettings::precision);
  if (precisions.empty())
    precisions =
        uses_cudnn ? std::vector{fp32, torch_default, tf32, fp16, bf16} : std::vector{fp32, tf32, fp16, bf16};
  std::ranges::stable_partition(precisions, [](Precision precision) { return precision == fp32; });
  return precisions;
}

std::vector<PlanEntry> workload_entries(const std::vector<std::string>& names, const Axes& axes) {
  std::vector<WorkloadSource> sources;
  sources.reserve(names.size());
  for (const std::string& name : names) sources.push_back(find_workload(name));
  std::vector<PlanEntry> entries;
  for (const Job& job : plan_jobs(sources, axes, {}, /*on_gpu=*/true)) {
    const auto given = std::ranges::find(sources, job.source.file, &WorkloadSource::file) - sources.begin();
    for (const CaseSpec& spec : job.cases) {
      // Our engine's fused attention has no FP32 form.
      CaseSpec baseline = spec;
      baseline.settings.precision = Precision::fp32;
      baseline.settings.attention = Attention::unfused;
      entries.push_back(
          {{.spec = spec,
            .step = forecast::workload_step(job.source, spec),
            .baseline_step = forecast::workload_step(job.source, baseline),
            .baseline = baseline.settings.attention == spec.settings.attention ? "fp32" : "fp32 unfused",
            .measuring = fmt::format("ampbench run {} --layers", shell_word(names[given]))},
           job.source});
    }
  }
  return entries;
}

std::vector<PlanEntry> trace_entries(const std::string& path, Axes axes) {
  const timeline::Analysis analysis = timeline::analyse(timeline::read_trace(path));
  for (const std::string& warning : analysis.warnings)
    fmt::print(stderr, "ampbench: warning: {}\n", printable(warning));
  const bool has_convolutions = forecast::has_convolutions(analysis);
  axes.choose(&StepSettings::precision, planned_precisions(axes, has_convolutions));
  const CaseSpec first{.workload = "trace",
                       .batch = 1,
                       .settings = {.layout = forecast::traced_layout(analysis)},
                       .subject = SubjectKind::trace};
  std::vector<PlanEntry> entries;
  for (const CaseSpec& spec :
       case_matrix(first, axes, {.has_layouts = has_convolutions, .has_convolutions = has_convolutions})) {
    entries.push_back(
        {{.spec = spec,
          .step = forecast::traced_step(analysis, spec.settings.precision, spec.settings.layout),
          .baseline_step = forecast::traced_step(analysis, Precision::fp32, spec.settings.layout),
          .measuring = "ampbench run --from-trace " + shell_word(path)}});
  }
  return entries;
}

}  // namespace ampbench
