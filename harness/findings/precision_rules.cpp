// The causes that bound how far 16 bits reach.
#include "harness/core/text.h"
#include "harness/findings/rates.h"
#include "harness/findings/rule_list.h"

namespace ampbench::rules {

using timeline::Arithmetic;
using timeline::KernelClass;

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

Outcome amp_inactive(const Evidence& seen) {
  if (!seen.amp || !seen.profile || lacks_tensor_cores(seen)) return std::nullopt;
  const timeline::StepProfile& profile = *seen.profile;
  // Attention's fallback has a rule of its own. Its backward pass is twice its forward.
  const double attention_ms = attention_fallback(seen) ? seen.trace->clues.math_attention.matmul_ms *
                                                             (seen.trace->clues.trains ? 3 : 1)
                                                       : 0;
  const double wide_ms =
      std::max(0.0, profile.of(Arithmetic::fp32) + profile.of(Arithmetic::tf32) - attention_ms);
  const double missed_ms = wide_ms + profile.plain_16_bit_ms;
  if (missed_ms < 0.3 * profile.step.matmul_ms || missed_ms < 0.03 * seen.step_ms) return std::nullopt;
  const bool still_wide = wide_ms >= profile.plain_16_bit_ms;
  std::string heaviest;
  bool convolves = seen.may_have_convolutions;
  for (const timeline::Operation& operation :
       seen.trace ? std::span(seen.trace->operations) : std::span<const timeline::Operation>()) {
    const bool is_wide = operation.arithmetic == Arithmetic::fp32 || operation.arithmetic == Arithmetic::tf32;
    if (!heaviest.empty() ||
        (still_wide ? !is_wide : !is_16_bit(operation.arithmetic) || operation.tensor_core_ms > 0))
      continue;
    heaviest = ", most of all " + operation_text(operation);
    convolves = timeline::holds_any(operation.name, {"conv"});
  }
  Fixes fixes;
  fixes.offer(still_wide, "Widen the autocast region to that work, and look for .float() calls before it");
  fixes.offer(!still_wide && convolves && !(seen.trace && seen.trace->clues.channels_last),
              "Try channels_last");
  fixes.offer(!still_wide, "Sizes that divide by 8, or newer libraries, may get a better kernel");
  return fixes.for_the(
      fmt::format("mixed precision is on, yet {} of matmul and convolution time is in {}{}",
                  share_text(missed_ms, profile.step.matmul_ms),
                  still_wide ? "FP32 or TF32" : "16-bit kernels that use no tensor cores", heaviest),
      missed_ms);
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

// Convolutions have their own switch, which is on by default, so only matmul counts.
Outcome tf32_off(const Evidence& seen) {
  if (seen.trace == nullptr || !seen.profile || seen.amp || !seen.gpu ||
      seen.gpu->ability(Precision::tf32) != Ability::tensor_core)
    return std::nullopt;
  double ms = 0;
  for (const timeline::Kernel& kernel : seen.trace->kernels) {
    const timeline::KernelFacts facts = timeline::classify_kernel(kernel.name);
    if (facts.kind == KernelClass::matmul && facts.type == Arithmetic::fp32 && !facts.memory_bound &&
        !timeline::holds_any(kernel.name, {"conv", "cudnn", "grad", "fprop", "fft", "cgemm"}))
      ms += kernel.ms;
  }
  const bool has_peaks = seen.gpu->tf32_tflops > 0 && seen.gpu->fp32_tflops > 0;
  const double ratio = has_peaks ? seen.gpu->tf32_tflops / seen.gpu->fp32_tflops : 0;
  if (ms < 0.25 * seen.step_ms || seen.profile->of(Arithmetic::fp32) < 0.5 * seen.profile->step.matmul_ms)
    return std::nullopt;
  const std::string evidence =
      fmt::format("matmul in strict FP32 takes {}, on a card that has TF32", of_the_step(seen, ms));
  if (has_peaks && ratio <= 1.1) {
    return Diagnosis{
        .evidence = evidence + ", though at no higher a peak",
        .advice = "Use autocast",
        .ms = ms,
        .code = "with torch.autocast(\"cuda\", dtype=torch.bfloat16):\n    output = model(inputs)"};
  }
  return Diagnosis{
      .evidence =
          evidence + (has_peaks ? fmt::format("; at its peak, TF32 would save {} ms of that (modelled)",
                                              milliseconds_text(ms * (1 - 1 / ratio)))
                                : ""),
      .advice = "Use autocast; or to stay in FP32, allow TF32",
      .ms = ms,
      .code = "torch.set_float32_matmul_precision(\"high\")"};
}

// Kernels that we cannot name might be matmul, and transposes serve it, so they count as such here.
Outcome little_matmul(const Evidence& seen) {
  if (!seen.profile || seen.profile->graph_ms > 0) return std::nullopt;
  const timeline::StepProfile& profile = *seen.profile;
  const double work_ms = profile.step.kernel_ms - profile.of(KernelClass::communication);
  const double matmul_ms = profile.all_matmul() + profile.of(KernelClass::layout) +
                           profile.of(KernelClass::unknown) + profile.of(KernelClass::compiled);
  if (work_ms < 0.5 * seen.step_ms || matmul_ms >= 0.3 * work_ms) return std::nullopt;
  Fixes fixes;
  if (seen.trace != nullptr) {
    const timeline::Clues& clues = seen.trace->clues;
    fixes.offer(clues.unfused_attention, "Use fused attention",
                "F.scaled_dot_product_attention(query, key, value)");
    fixes.offer(profile.of(KernelClass::optimizer) > 0.1 * work_ms && optimizer_is_unfused(seen),
                "Use a fused optimizer", fused_optimizer_code(clues));
    fixes.offer(!clues.compiled && seen.trace->has_operations, "Fuse the small operations",
                "model = torch.compile(model)");
  }
  fixes.offer(fixes.empty(), "Fuse the small operations where they are not already, or accept the limit");
  return fixes.for_the(fmt::format("matmul and convolution are at most {} of kernel time; the rest is bound "
                                   "by memory, and gains 2x at best from 16 bits",
                                   share_text(matmul_ms, work_ms)),
                       work_ms - matmul_ms);
}

}  // namespace ampbench::rules
