#include "harness/catalogue/forecast/amp_gain.h"

#include <algorithm>

#include "harness/catalogue/forecast/intervals.h"
#include "harness/catalogue/forecast/traced_step.h"

namespace ampbench {

std::optional<AmpGain> forecast_amp_gain(const timeline::Analysis& analysis) {
  using namespace forecast;
  const timeline::StepProfile& profile = analysis.profile;
  if (!analysis.has_shapes || !analysis.gpu || profile.busy_ms <= 0 || profile.step.kernel_ms <= 0 ||
      profile.in_16_bits() > 0)
    return std::nullopt;
  const GpuModel gpu = gpu_named(analysis.gpu->name, analysis.gpu->capability);
  if (!gpu.listed) return std::nullopt;
  const Card card(gpu);
  const Layout layout = traced_layout(analysis);
  AmpGain gain{.precision = gpu.capability >= 80 ? Precision::bf16 : Precision::fp16};
  const auto gpu_ms = [&](const std::vector<Work>& work) { return step_time(card, {.work = work}).gpu_ms; };
  Step amp{.work = added_by_autocast(analysis, gain.precision)};
  const double added_cpu_ms = launching_ms(amp);
  gain.kernel_ms = -gpu_ms(amp.work);
  for (const timeline::Operation& operation : analysis.operations) {
    const std::vector<Work> before = traced_work(analysis, operation, Precision::as_is, layout);
    const std::vector<Work> after = traced_work(analysis, operation, gain.precision, layout);
    if (before.empty() || !before[0].known) continue;
    gain.kernel_ms += operation.ms * (1 - gpu_ms(after) / gpu_ms(before));
    gain.coverage += operation.ms / profile.step.kernel_ms;
    amp.work.insert(amp.work.end(), after.begin(), after.end());
  }
  if (gain.coverage < 0.5) return std::nullopt;
  gain.coverage = std::min(gain.coverage, 1.0);
  // Kernels overlap, so their sum can exceed the time that they fill.
  gain.kernel_ms = std::min(gain.kernel_ms * std::min(1.0, profile.busy_ms / profile.step.kernel_ms),
                            0.95 * profile.busy_ms);
  gain.speedup_if_fed = profile.busy_ms / (profile.busy_ms - gain.kernel_ms);

  // A GPU that the CPU keeps waiting gains only as long as the CPU waits for it in turn.
  const bool starved = profile.step.idle_ms - profile.of(timeline::IdleCause::queued) > 0.1 * profile.step_ms;
  const double least_ms =
      starved ? std::min(profile.step.host_ms, profile.step_ms) + added_cpu_ms : launching_ms(amp);
  const Estimate fed =
      speedup_estimate(gain.speedup_if_fed, /*risks_cpu_bound=*/false, doubt_about(card, gpu, amp));
  const auto step_speedup = [&](double of_kernels, double cpu_share) {
    return profile.step_ms /
           std::max(profile.step_ms - profile.busy_ms * (1 - 1 / of_kernels), least_ms * cpu_share);
  };
  gain.speedup = {step_speedup(fed.median, 1), step_speedup(fed.low, 1.1), step_speedup(fed.high, 0.9)};
  return gain;
}

}  // namespace ampbench
