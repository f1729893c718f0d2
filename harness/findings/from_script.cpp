#include "harness/findings/from_script.h"

#include <algorithm>
#include <cmath>

#include "harness/core/text.h"
#include "harness/findings/causes.h"
#include "harness/findings/from_trace.h"

namespace ampbench {
namespace {

using pytorch::Profiled;

// The timed steps tell these better than a few steps that the profiler has slowed.
bool is_about_timing(const Finding& finding) {
  return std::ranges::any_of(
      std::array{Cause::input_bound, Cause::launch_bound, Cause::host_sync, Cause::noise},
      [&](Cause cause) { return is_cause(finding, cause); });
}

Outcome slow_input(const CaseResult& result) {
  const double step_ms = result.timing->step_ms.median;
  const double ms = exposed_input_ms(*result.timing);
  if (ms < 0.1 * step_ms) return std::nullopt;
  const std::string share =
      fmt::format("{} of the {} ms step", share_text(ms, step_ms), milliseconds_text(step_ms));
  const auto& loader = result.script->loader;
  if (!loader) {
    return Diagnosis{
        .evidence = share + " passes between the optimizer's step and the model's next forward pass",
        .advice = "If that code makes the batch, do it ahead of time, or in a DataLoader with workers",
        .ms = ms};
  }
  const int workers = std::max(4, 2 * loader->workers);
  return Diagnosis{
      .evidence = fmt::format("{} goes to getting the batch, from a DataLoader with num_workers={}", share,
                              loader->workers),
      .advice = "Give it more workers if there are cores to spare, or decode and augment ahead of time",
      .ms = ms,
      .code =
          result.script->framework == "transformers"
              ? fmt::format("args = TrainingArguments(..., dataloader_num_workers={})\n", workers)
              : fmt::format("loader = DataLoader(..., num_workers={}, persistent_workers=True)\n", workers)};
}

// A GPU's kernels take as long under the profiler as without it. A CPU's operations are all slowed.
double to_timed(const Profiled& pass) {
  return pass.analysis.gpu || pass.analysis.profile.step_ms <= 0
             ? 1
             : pass.timed_ms / pass.analysis.profile.step_ms;
}

// They add up to the timed step.
std::map<timeline::ChangePart, double> timed_parts(const Profiled& pass) {
  using enum timeline::ChangePart;
  std::map<timeline::ChangePart, double> parts = timeline::change_between({}, pass.analysis).parts;
  double excess = -pass.timed_ms;
  for (auto& [part, ms] : parts) {
    ms *= to_timed(pass);
    excess += ms;
  }
  // What the profiler adds to a GPU's step is idle time.
  const double less_idle = std::clamp(excess, 0.0, std::max(0.0, parts[idle]));
  parts[idle] -= less_idle;
  parts[rest] -= excess - less_idle;
  return parts;
}

}  // namespace

double exposed_input_ms(const Timing& timing) {
  if (!timing.phases || !timing.phases->contains(Phase::input)) return 0;
  const double ms = timing.phases->at(Phase::input).synced_ms.median;
  return std::clamp(ms + timing.outside_phases_ms.value_or(0), 0.0, ms);
}

void judge_profile(CaseResult& result, const Profiled& own, const std::optional<Profiled>& baseline) {
  ScriptDetails& script = *result.script;
  // Single operations are compared only from FP32 to 16 bits, and only if both passes ran at one speed.
  const bool compares = baseline && autocast_type(result.spec.settings.precision) != DType::f32 &&
                        !script.own_precision.ends_with("autocast") &&
                        std::abs(std::log(to_timed(own) / to_timed(*baseline))) < 0.1;
  script.profile_findings = find_causes(
      own.analysis,
      compares ? std::optional(timeline::change_between(baseline->analysis, own.analysis)) : std::nullopt);
  std::erase_if(script.profile_findings, is_about_timing);
  if (!baseline) return;
  StepChange& change = script.change.emplace(StepChange{own.timed_ms - baseline->timed_ms});
  const auto before = timed_parts(*baseline);
  for (const auto& [part, ms] : timed_parts(own))
    change.parts_ms[name_of(part)] = ms - timeline::value_or_zero(before, part);
}

void add_script_findings(const CaseResult& result, std::vector<Finding>& findings) {
  if (auto input = slow_input(result)) findings.push_back(finding_of(Cause::input_bound, std::move(*input)));
  for (const Finding& finding : result.script->profile_findings) {
    // It has seen the operations and their shapes, so it says more.
    std::erase_if(findings, [&](const Finding& other) { return other.cause == finding.cause; });
    findings.push_back(finding);
  }
}

}  // namespace ampbench
