#include "harness/findings/causes.h"

#include <algorithm>

#include "harness/findings/rule_list.h"

namespace ampbench {
namespace {

using enum Tier;

constexpr CauseTraits kCauses[] = {
    {Cause::loop_order, "loop-order", "The training loop's calls are in the wrong order", breaks_training,
     rules::loop_order},
    {Cause::overflow, "overflow", "FP16 overflows", loses_steps, rules::overflow, "FP16 may be overflowing"},
    {Cause::input_bound, "input-bound", "The input pipeline is the limit", costs_time, rules::input_bound},
    {Cause::launch_bound, "launch-bound", "The CPU is the limit, and leaves the GPU idle", costs_time,
     rules::launch_bound},
    {Cause::host_sync, "host-sync", "Synchronisation leaves the GPU idle", costs_time, rules::host_sync},
    {Cause::communication, "communication", "Communication is not hidden", costs_time, rules::communication},
    {Cause::autotune, "autotune", "cudnn.benchmark's algorithm search takes the time", costs_time,
     rules::autotune},
    {Cause::noise, "noise", "This is not a steady state", costs_time, rules::noise},
    {Cause::no_hardware, "no-hardware", "This card has no fast unit for the type", costs_time,
     rules::no_hardware},
    {Cause::slow_kernel, "slow-kernel", "An operation gets a slow 16-bit kernel", costs_time,
     rules::slow_kernel},
    {Cause::misaligned, "misaligned", "Misaligned sizes get slow kernels", costs_time, rules::misaligned},
    {Cause::amp_inactive, "amp-inactive", "AMP misses much of the heavy work", costs_time,
     rules::amp_inactive},
    {Cause::layout_conversion, "layout-conversion", "Time goes to converting layouts", costs_time,
     rules::layout_conversion},
    {Cause::tf32_baseline, "tf32-baseline", "This FP32 is already TF32", limits_the_gain,
     rules::tf32_baseline},
    {Cause::little_matmul, "little-matmul", "Little of the time is matmul", limits_the_gain,
     rules::little_matmul},
    {Cause::rounding, "rounding", "Rounding changes the results", costs_time, nullptr},
    {Cause::scaler_misuse, "scaler-misuse", "The GradScaler is misused", breaks_training,
     rules::scaler_misuse, "The loss may not be scaled as FP16 needs"},
    {Cause::low_precision_weights, "low-precision-weights", "The optimizer updates 16-bit weights",
     breaks_training, rules::low_precision_weights},
    {Cause::attention_fallback, "attention-fallback", "Attention falls back to its FP32 math backend",
     costs_time, rules::attention_fallback},
    {Cause::tf32_off, "tf32-off", "Apart from matmul in strict FP32, nothing stands out", limits_the_gain,
     rules::tf32_off},
    {Cause::transfer_bound, "transfer-bound", "Copies between the CPU and the GPU take the time", costs_time,
     rules::transfer_bound},
    {Cause::optimizer_overhead, "optimizer-overhead", "The optimizer's many small kernels leave the GPU idle",
     costs_time, rules::optimizer_overhead},
    {Cause::compile, "compile", "torch.compile was compiling during the recording", costs_time,
     rules::compile},
    {Cause::allocator, "allocator", "GPU memory is allocated again in every step", costs_time,
     rules::allocator},
    {Cause::incomplete_trace, "incomplete-trace", "The trace is incomplete", costs_time,
     rules::incomplete_trace, "The trace may be incomplete"},
};

constexpr bool rows_follow_the_enum() {
  for (std::size_t i = 0; i < std::size(kCauses); ++i) {
    if (kCauses[i].cause != static_cast<Cause>(i)) return false;
  }
  return true;
}
static_assert(rows_follow_the_enum());

}  // namespace

std::span<const CauseTraits> all_causes() { return kCauses; }

const CauseTraits& traits_of(Cause cause) { return kCauses[static_cast<std::size_t>(cause)]; }

const CauseTraits* cause_named(std::string_view name) {
  const auto* found = std::ranges::find(kCauses, name, &CauseTraits::name);
  return found == std::end(kCauses) ? nullptr : found;
}

Finding finding_of(Cause cause, Diagnosis diagnosis) {
  return {.cause = std::string(traits_of(cause).name),
          .evidence = std::move(diagnosis.evidence),
          .advice = std::move(diagnosis.advice),
          .ms = diagnosis.ms,
          .code = std::move(diagnosis.code),
          .tentative = diagnosis.tentative};
}

Tier tier_of(const Finding& finding) {
  const CauseTraits* traits = cause_named(finding.cause);
  return finding.tentative ? tentative : traits ? traits->tier : costs_time;
}

std::string headline_of(const Finding& finding) {
  const CauseTraits* traits = cause_named(finding.cause);
  if (traits == nullptr) return finding.cause;
  return std::string(finding.tentative && !traits->tentative_headline.empty() ? traits->tentative_headline
                                                                              : traits->headline);
}

}  // namespace ampbench
