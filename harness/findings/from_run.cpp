#include "harness/findings/from_run.h"

#include <set>

#include "harness/core/text.h"
#include "harness/findings/from_script.h"
#include "harness/findings/rules.h"

namespace ampbench {
namespace {

using timeline::IdleCause;

// Recording slows the host, so only the idling that the timed step has room for is real.
timeline::StepProfile as_timed(timeline::StepProfile profile, const CaseResult& result) {
  const double room = std::max(0.0, result.timing->step_ms.median - profile.busy_ms);
  const double share = profile.step.idle_ms > room ? room / profile.step.idle_ms : 1;
  for (auto& entry : profile.idle_ms) entry.second *= share;
  return profile;
}

double input_ms_of(const CaseResult& result) {
  const auto& phases = result.timing->phases;
  if (result.spec.settings.data == DataSource::device || !phases || !phases->contains(Phase::input)) return 0;
  return phases->at(Phase::input).device_ms;
}

Evidence evidence_of_case(const CaseResult& result, const Platform& platform) {
  const StepSettings& settings = result.spec.settings;
  Evidence seen{.step_ms = result.timing->step_ms.median,
                .input_ms = input_ms_of(result),
                .may_have_convolutions = !result.convolutions.empty(),
                .emulated = !result.native,
                .host_bound = result.timing->launch_bound,
                .speedup = result.speedup,
                .speedup_over_default = result.speedup_over_torch_default,
                .search = result.search};
  if (platform.device.kind != "cpu") seen.gpu = gpu_like(platform.device);
  if (result.activity) seen.profile = as_timed(result.activity->profile, result);
  // Layers that were kept in FP32 on purpose are no sign that AMP missed them.
  if (seen.profile && !settings.keep_fp32.empty()) seen.profile->arithmetic_ms.clear();
  if (autocast_type(settings.precision) != DType::f32) seen.amp = settings.precision;
  for (const Precision own : {Precision::fp16, Precision::bf16}) {
    if (settings.precision == Precision::as_is && result.script &&
        result.script->own_precision.starts_with(name_of(own)))
      seen.amp = own;
  }
  if (result.script) seen.may_have_convolutions = true;
  if (result.clocks) seen.throttling = result.clocks->throttling;
  seen.loop.skipped_steps = result.timing->discarded_blocks;
  seen.loop.scaler_updates =
      result.timing->discarded_blocks +
      static_cast<int>(result.timing->step_ms.samples.size()) * result.timing->steps_per_block;
  for (const Misalignment& found : result.misaligned) {
    if (found.can_be_padded())
      seen.misaligned.push_back(fmt::format("{} in {}", with_commas(found.size), found.layer));
  }
  for (const LayerResult& layer : result.layers) {
    if (seen.amp && layer.speedup)
      seen.slowdowns.push_back(
          {layer.name + " " + name_of(layer.direction), layer.ms * *layer.speedup, layer.ms});
  }
  return seen;
}

std::vector<Finding> causes_in(const WorkloadGroup& group, const Platform& platform,
                               const std::string& prefix) {
  std::vector<Finding> findings;
  for (const auto& [label, result] : group.cases) {
    // The rules are about training in PyTorch.
    if (!result->timing || result->model || result->spec.subject == SubjectKind::library) continue;
    std::vector<Finding> own = apply_rules(evidence_of_case(*result, platform));
    if (result->script) add_script_findings(*result, own);
    for (Finding& finding : own) {
      finding.evidence = fmt::format("in {}{}, {}", prefix, label, finding.evidence);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace

std::vector<Finding> find_causes(const Results& results) {
  std::vector<Finding> findings;
  for (const WorkloadGroup& group : group_by_workload(results))
    std::ranges::move(causes_in(group, results.platform, group.name + " "), std::back_inserter(findings));
  rank_findings(findings);
  return findings;
}

std::vector<Finding> leading_causes(const WorkloadGroup& group, const Platform& platform) {
  std::vector<Finding> findings = causes_in(group, platform, "");
  rank_findings(findings);
  std::set<std::string> given;
  if (!group.cases[0].result->script) given.insert("launch-bound");
  if (std::ranges::any_of(group.cases, [](const LabelledCase& entry) { return !entry.result->native; }))
    given.insert("no-hardware");
  std::erase_if(findings, [&](const Finding& finding) { return !given.insert(finding.cause).second; });
  return findings;
}

}  // namespace ampbench
