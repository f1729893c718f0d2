#include "harness/findings/from_trace.h"

#include "harness/core/text.h"
#include "harness/findings/rates.h"

namespace ampbench {
namespace {

using timeline::Arithmetic;
using timeline::Operation;

// Alignment is a hint and not a law. An odd size counts only where it got a slow kernel, and where the rate
// is known, only if that is poor.
void add_misaligned(const timeline::Analysis& analysis, Evidence& seen) {
  const std::vector<Rate> rates = rates_of(analysis, seen.gpu).operations;
  std::size_t next = 0;
  Shape named;
  double ms = 0;
  for (const Operation& operation : analysis.operations) {
    // The rates are in the operations' order, less those with no arithmetic.
    const bool has_rate = next < rates.size() && operation.flops > 0 && operation.own_ms > 0;
    const Rate* own = has_rate ? &rates[next++] : nullptr;
    const bool is_rated = own != nullptr && own->efficiency;
    const Shape odd = odd_sizes(operation);
    if (odd.empty() || (is_rated && own->efficiency >= 0.45)) continue;
    ms += is_rated ? own->lost_ms() : operation.slow_ms;
    for (const Index extent : odd) {
      if (std::ranges::count(named, extent) > 0 || named.size() > 100) continue;
      named.push_back(extent);
      seen.misaligned.push_back(fmt::format("{} in {}{}", with_commas(extent), operation.name,
                                            is_rated ? ", which " + own->text() : ""));
    }
  }
  seen.misaligned_ms = ms;
}

std::string what_it_runs(const timeline::OperationChange& row) {
  if (row.after.fallback.empty()) return timeline::short_kernel_name(row.after.kernel);
  return fmt::format("{}, PyTorch's own fallback for what no library takes{}", row.after.fallback,
                     row.before.fallback == row.after.fallback ? ", as it does in FP32" : "");
}

void add_slowdowns(const timeline::Change& change, Evidence& seen) {
  for (const timeline::OperationChange& row : change.operations) {
    if (row.is_cast || row.before_calls <= 0 || row.before_ms <= 0 || row.after_calls <= 0 ||
        row.phase == Phase::input)
      continue;
    // 16 bits cannot have slowed what stays in FP32, and a collective's time is its peers'.
    if (row.after.type == Arithmetic::fp32 || row.phase == Phase::optimizer ||
        !row.name.starts_with("aten::"))
      continue;
    // Noise lengthens some calls, and a slower kernel all of them.
    const bool every_call_slowed =
        row.after.fastest_ms >= 1.2 * row.before.fastest_ms || (row.shapes.empty() && seen.trace->gpu);
    // Call for call, so that an operation that AMP runs more often is not taken for a slow one.
    const double before_ms = row.before_ms * row.after_calls / row.before_calls;
    Operation matched = row.after;
    matched.shapes = row.shapes;
    seen.slowdowns.push_back({operation_text(matched), before_ms,
                              every_call_slowed ? row.after_ms : before_ms, what_it_runs(row)});
  }
}

// One rank that trains wrongly spoils the job, whichever rank the figures describe.
void add_harm_on_any_rank(const timeline::Ranks& ranks, std::vector<Finding>& findings) {
  for (const auto& [rank, analysis] : ranks.analyses) {
    for (Finding& finding : find_causes(analysis, std::nullopt)) {
      if (tier_of(finding) <= Tier::costs_time ||
          std::ranges::count(findings, finding.cause, &Finding::cause) > 0)
        continue;
      finding.evidence = fmt::format("on rank {}, {}", rank, finding.evidence);
      findings.push_back(std::move(finding));
    }
  }
  rank_findings(findings);
}

}  // namespace

std::optional<GpuModel> traced_gpu(const timeline::Analysis& analysis) {
  if (!analysis.gpu || analysis.gpu->capability == 0) return std::nullopt;
  return gpu_named(analysis.gpu->name, analysis.gpu->capability);
}

std::optional<Precision> traced_amp(const timeline::Analysis& analysis) {
  const timeline::StepProfile& profile = analysis.profile;
  const Arithmetic attention = analysis.clues.math_attention.type;
  if (profile.of(Arithmetic::bf16) > profile.of(Arithmetic::fp16) || attention == Arithmetic::bf16)
    return Precision::bf16;
  const bool has_scaler = profile.of(timeline::KernelClass::scaler) > 0 || analysis.loop.scaler_updates > 0;
  if (profile.in_16_bits() > 0 || has_scaler || attention == Arithmetic::fp16) return Precision::fp16;
  if (profile.of(Arithmetic::fp8) > 0) return Precision::bf16;
  // A few casts may only compress what is sent or stored.
  const bool casts_throughout =
      profile.casts_to_16_bits > 0 && profile.of(Arithmetic::unknown) + profile.step.unknown_ms >
                                          profile.of(Arithmetic::fp32) + profile.of(Arithmetic::tf32);
  return casts_throughout ? std::optional(Precision::fp16) : std::nullopt;
}

std::vector<Finding> find_causes(const timeline::Analysis& analysis,
                                 const std::optional<timeline::Change>& change,
                                 const std::optional<timeline::Ranks>& ranks) {
  const timeline::StepProfile& profile = analysis.profile;
  if (!(profile.step_ms > 0)) {
    return {finding_of(
        Cause::incomplete_trace,
        {.evidence = "it has no CUDA calls, kernels or ranges",
         .advice = analysis.origin == timeline::Origin::nsight_systems
                       ? "Record again with nsys profile --trace=cuda,nvtx, and an nsys as new as the driver"
                       : "Record again, and check that the model runs while the profiler is active"})};
  }
  Evidence seen{.step_ms = profile.step_ms,
                .unit = analysis.steps.empty() ? "trace" : "step",
                .gpu = traced_gpu(analysis),
                .amp = traced_amp(analysis),
                .input_ms = profile.of(timeline::IdleCause::input),
                .may_have_convolutions = analysis.clues.has_convolutions,
                .loop = analysis.loop,
                .searches = analysis.searches,
                .searched_shapes = analysis.searched_shapes,
                .search_ms = analysis.search_ms,
                .trace = &analysis,
                .ranks = ranks ? &*ranks : nullptr};
  if (analysis.gpu) {
    seen.profile = profile;
  } else if (analysis.clues.ran_on_a_gpu || analysis.has_calls) {
    seen.input_ms = analysis.clues.loader_ms;  // A copy to the GPU may only be waiting for it.
  } else if (profile.phases.contains(Phase::input) && analysis.case_name.empty() &&
             analysis.origin != timeline::Origin::ampbench) {
    seen.input_ms = profile.phases.at(Phase::input).host_ms;
  }
  add_misaligned(analysis, seen);
  if (change && seen.amp) add_slowdowns(*change, seen);
  std::vector<Finding> findings = apply_rules(seen);
  if (ranks) add_harm_on_any_rank(*ranks, findings);
  return findings;
}

}  // namespace ampbench
