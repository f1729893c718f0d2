#include "harness/core/text.h"
#include "harness/findings/rule_list.h"

namespace ampbench::rules {
namespace {

using timeline::Arithmetic;
using timeline::KernelClass;

bool lacks_tensor_cores(const Evidence& seen) {
  return seen.emulated ||
         (seen.gpu && seen.gpu->ability(seen.amp.value_or(Precision::fp16)) != Ability::tensor_core);
}

}  // namespace

Outcome no_hardware(const Evidence& seen) {
  if (!lacks_tensor_cores(seen)) return std::nullopt;
  const char* advice = seen.amp == Precision::bf16 && seen.gpu && seen.gpu->tensor_cores
                           ? "Use FP16, for which this card has tensor cores"
                           : "Stay in FP32 on this device, or use 16 bits only to save memory";
  if (seen.emulated) {
    if (!seen.speedup || seen.speedup->verdict == Verdict::faster) return std::nullopt;
    return Diagnosis{fmt::format("it runs at {:.2f}x of {}, and this device computes it in FP32",
                                 seen.speedup->median, seen.speedup->baseline),
                     advice, std::max(0.0, seen.step_ms * (1 - seen.speedup->median))};
  }
  if (!seen.amp || !seen.gpu || (seen.speedup && seen.speedup->verdict == Verdict::faster))
    return std::nullopt;
  return Diagnosis{fmt::format("{} (compute capability {}) has no tensor cores for {}", seen.gpu->name,
                               seen.gpu->capability_text(), name_of(*seen.amp)),
                   advice, seen.profile ? std::optional(seen.profile->step.matmul_ms) : std::nullopt};
}

Outcome slow_kernel(const Evidence& seen) {
  if (lacks_tensor_cores(seen)) return std::nullopt;
  std::vector<Slowdown> slower = seen.slowdowns;
  const auto loss = [](const Slowdown& one) { return one.after_ms - one.before_ms; };
  std::erase_if(slower, [&](const Slowdown& one) {
    return one.after_ms < 1.2 * one.before_ms || loss(one) < 0.005 * seen.step_ms;
  });
  double lost_ms = 0;
  for (const Slowdown& one : slower) lost_ms += loss(one);
  if (lost_ms < 0.02 * seen.step_ms) return std::nullopt;
  const Slowdown worst = std::ranges::max(slower, {}, loss);
  return Diagnosis{
      fmt::format("{} takes {} ms, against {} ms in FP32{}", worst.operation,
                  milliseconds_text(worst.after_ms), milliseconds_text(worst.before_ms),
                  slower.size() > 1 ? fmt::format(", and {} more got slower", slower.size() - 1) : ""),
      "Keep it in FP32, or try the other 16-bit type, the other layout, or the algorithm search", lost_ms};
}

Outcome misaligned(const Evidence& seen) {
  if (seen.misaligned.empty() || lacks_tensor_cores(seen)) return std::nullopt;
  if (seen.misaligned_ms && *seen.misaligned_ms < 0.02 * seen.step_ms) return std::nullopt;
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> named = seen.misaligned;
  if (named.size() > kMostNamed) {
    named.resize(kMostNamed);
    named.push_back(fmt::format("{} more", seen.misaligned.size() - kMostNamed));
  }
  return Diagnosis{
      "these sizes are not a multiple of 16 bytes, which the fastest kernels need: " + join(named, "; "),
      "Pad them to a multiple of 8; `ampbench run --advise` measures the gain first", seen.misaligned_ms};
}

Outcome amp_inactive(const Evidence& seen) {
  if (!seen.amp || !seen.profile || lacks_tensor_cores(seen)) return std::nullopt;
  const timeline::StepProfile& profile = *seen.profile;
  const double wide_ms = profile.of(Arithmetic::fp32) + profile.of(Arithmetic::tf32);
  const double missed_ms = wide_ms + profile.plain_16_bit_ms;
  if (missed_ms < 0.3 * profile.step.matmul_ms || missed_ms < 0.03 * seen.step_ms) return std::nullopt;
  const bool still_wide = wide_ms >= profile.plain_16_bit_ms;
  return Diagnosis{
      fmt::format("mixed precision is on, yet {} of matmul and convolution time is in {}",
                  share_text(missed_ms, profile.step.matmul_ms),
                  still_wide ? "FP32 or TF32" : "16-bit kernels that use no tensor cores"),
      still_wide
          ? "Widen the autocast region to the heaviest operations, and look for .float() calls before them"
          : "Try channels-last, sizes that divide by 8, or a newer cuDNN; depthwise convolutions may have no "
            "better kernel",
      missed_ms};
}

Outcome layout_conversion(const Evidence& seen) {
  if (!seen.profile || !seen.may_have_convolutions) return std::nullopt;
  const double ms = seen.profile->of(KernelClass::layout);
  if (ms <= 0 || ms < 0.05 * seen.profile->step.kernel_ms) return std::nullopt;
  return Diagnosis{
      fmt::format("transposes between layouts take {} of kernel time",
                  share_text(ms, seen.profile->step.kernel_ms)),
      "Convert both the model and its input to channels_last; in strict FP32, go back to contiguous", ms};
}

Outcome tf32_baseline(const Evidence& seen) {
  const std::string advice =
      "Expect at most 2x from 16 bits on that part; `ampbench run` shows strict FP32, the default and AMP";
  const auto& over_default = seen.speedup_over_default;
  if (seen.amp && seen.speedup && over_default && over_default->high < 0.9 * seen.speedup->low) {
    return Diagnosis{
        fmt::format("it is {:.2f}x as fast as strict FP32, but {:.2f}x as fast as PyTorch's default, which "
                    "has TF32 convolutions",
                    seen.speedup->median, over_default->median),
        "Expect the second figure from turning AMP on",
        seen.step_ms * (seen.speedup->median - over_default->median)};
  }
  if (seen.amp || !seen.profile || seen.speedup) return std::nullopt;
  const double ms = seen.profile->of(Arithmetic::tf32);
  if (ms <= 0 || ms < 0.25 * seen.profile->step.matmul_ms) return std::nullopt;
  return Diagnosis{
      fmt::format(
          "this \"FP32\" already uses tensor cores: TF32 kernels do {} of matmul and convolution time",
          share_text(ms, seen.profile->step.matmul_ms)),
      advice, ms};
}

// Kernels that we cannot name might be matmul, so they count as such here.
Outcome little_matmul(const Evidence& seen) {
  if (!seen.profile || seen.profile->graph_ms > 0) return std::nullopt;
  const timeline::StepProfile& profile = *seen.profile;
  const double work_ms = profile.step.kernel_ms - profile.of(KernelClass::communication);
  const double matmul_ms =
      profile.all_matmul() + profile.of(KernelClass::unknown) + profile.of(KernelClass::compiled);
  if (work_ms < 0.5 * seen.step_ms || matmul_ms >= 0.3 * work_ms) return std::nullopt;
  return Diagnosis{
      fmt::format(
          "matmul and convolution are at most {} of kernel time; the rest is bound by memory, and gains "
          "2x at best from 16 bits",
          share_text(matmul_ms, work_ms)),
      "Fuse the small operations, with torch.compile, fused attention or a fused optimizer",
      work_ms - matmul_ms};
}

}  // namespace ampbench::rules
