// What AMP could still gain.
#include "reports/explain/explanation.h"

namespace ampbench {

// Each choice errs high: matmul reaches the ratio of the peaks, whatever is not recognised is taken for
// matmul, all else in forward and backward moves half the bytes, and casts are free.
std::optional<Headroom> headroom_of(const timeline::Analysis& analysis) {
  using timeline::Arithmetic;
  using enum timeline::KernelClass;
  const timeline::StepProfile& profile = analysis.profile;
  if (!analysis.gpu || profile.busy_ms <= 0 || profile.step.kernel_ms < profile.graph_ms) return std::nullopt;
  constexpr double kWidestRatio = 16;
  const std::optional<GpuModel> gpu = traced_gpu(analysis);
  double over_fp32 = gpu && !gpu->tensor_cores ? 2 : kWidestRatio;
  if (gpu && gpu->tensor_cores && gpu->fp32_tflops > 0)
    over_fp32 = std::max(2.0, gpu->fp16_tflops / gpu->fp32_tflops);
  double plain_ms = profile.of(Arithmetic::fp32) + profile.plain_16_bit_ms;
  double halved_ms = profile.of(Arithmetic::tf32);
  if (profile.in_16_bits() < 0.5 * profile.step.matmul_ms || profile.step.matmul_ms == 0) {
    plain_ms += profile.of(unknown) + profile.of(compiled);
    halved_ms += profile.of(Arithmetic::unknown) + profile.of(matmul_helper) + profile.of(layout) +
                 profile.of(normalization) + profile.of(reduction) + profile.of(elementwise);
  }
  // Kernels overlap, so their sum can exceed the time that they fill.
  const double overlap = std::min(1.0, profile.busy_ms / profile.step.kernel_ms);
  Headroom headroom{overlap * (plain_ms * (1 - 1 / over_fp32) + halved_ms / 2)};
  headroom.speedup_if_fed = profile.busy_ms / (profile.busy_ms - headroom.kernel_ms);
  // A GPU that the host keeps waiting gains only as long as the host waits for it in turn.
  const bool starved = profile.step.idle_ms - profile.of(timeline::IdleCause::queued) > 0.1 * profile.step_ms;
  const double most_ms = starved ? std::max(0.0, profile.step_ms - profile.step.host_ms) : headroom.kernel_ms;
  headroom.speedup = profile.step_ms / (profile.step_ms - std::min(headroom.kernel_ms, most_ms));
  return headroom;
}

std::optional<AmpGain> forecast_within(const Headroom& headroom, const timeline::Analysis& analysis) {
  std::optional<AmpGain> gain = forecast_amp_gain(analysis);
  if (!gain) return gain;
  for (double* speedup : {&gain->speedup.median, &gain->speedup.low, &gain->speedup.high})
    *speedup = std::min(*speedup, headroom.speedup);
  return gain;
}

}  // namespace ampbench
