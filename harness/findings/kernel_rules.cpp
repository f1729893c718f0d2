// The causes in which a kernel is slower than it could be.
#include "harness/core/text.h"
#include "harness/findings/rates.h"
#include "harness/findings/rule_list.h"
#include "harness/timeline/inputs.h"

namespace ampbench::rules {
namespace {

using timeline::Arithmetic;
using timeline::KernelClass;

Fixes fixes_for_kernel(const Evidence& seen, const std::string& operation, bool has_twin) {
  const bool convolves =
      seen.trace != nullptr ? timeline::holds_any(operation, {"conv"}) : seen.may_have_convolutions;
  const bool on_gpu = seen.trace == nullptr || seen.trace->gpu;
  Fixes fixes;
  fixes.offer(has_twin, "Keep it in FP32, or try the other 16-bit type",
              seen.trace == nullptr
                  ? ""
                  : fmt::format("with torch.autocast(\"{}\", enabled=False):\n    y = layer(x.float())",
                                on_gpu ? "cuda" : "cpu"));
  fixes.offer(
      !has_twin,
      "A trace in FP32, given to `ampbench explain` before this one, shows whether 16 bits are to blame");
  fixes.offer(convolves && on_gpu, "The other memory format, or cudnn.benchmark, may find a better kernel");
  return fixes;
}

// With no twin, the card's peak is the yardstick.
Outcome far_below_peak(const Evidence& seen) {
  if (seen.trace == nullptr) return std::nullopt;
  std::optional<Rate> worst;
  double lost_ms = 0;
  for (const Rate& rate : rates_of(*seen.trace, seen.gpu).operations) {
    if (!is_16_bit(rate.operation.arithmetic) || rate.efficiency.value_or(1) > 0.08 ||
        !odd_sizes(rate.operation).empty())
      continue;
    lost_ms += rate.lost_ms();
    if (!worst || rate.lost_ms() > worst->lost_ms()) worst = rate;
  }
  if (!worst || lost_ms < 0.15 * seen.step_ms) return std::nullopt;
  return fixes_for_kernel(seen, worst->operation.name, /*has_twin=*/false)
      .for_the(fmt::format("{} takes {} ms in {}, and {}", operation_text(worst->operation),
                           milliseconds_text(worst->operation.own_ms),
                           timeline::short_kernel_name(worst->operation.kernel), worst->text()),
               lost_ms);
}

std::string why_not_fused(const Evidence& seen, const timeline::AttentionClues& attention) {
  const std::vector<Shape> inputs = timeline::numbers_by_input(attention.shapes);
  if (inputs.size() >= 3 && !inputs[0].empty() && !inputs[1].empty()) {
    const Shape &query = inputs[0], &key = inputs[1];
    if (query.size() != 4)
      return fmt::format(
          "Its inputs have {} axes, and the fused backends need four: batch, heads, length and head size",
          query.size());
    if (query.back() % 8 != 0) return fmt::format("Pad its head size of {} to a multiple of 8", query.back());
    if (query.back() > 256)
      return fmt::format("Its head size of {} is over FlashAttention's 256; use more, smaller heads",
                         query.back());
    const bool masked = inputs.size() > 3 && !inputs[3].empty();
    if (masked && key.size() == 4 && key[1] != query[1])
      return "No fused backend here took both a mask and grouped heads; use is_causal=True, or repeat the "
             "keys and values";
  }
  if (seen.gpu && seen.gpu->capability < 80 && attention.type == Arithmetic::bf16)
    return "This card has no fused attention in BF16; use FP16";
  return "Rule the math backend out, and PyTorch says why the others declined";
}

}  // namespace

Outcome slow_kernel(const Evidence& seen) {
  if (lacks_tensor_cores(seen)) return std::nullopt;
  std::vector<Slowdown> slower = seen.slowdowns;
  const auto loss = [](const Slowdown& one) { return one.after_ms - one.before_ms; };
  std::erase_if(slower, [&](const Slowdown& one) {
    return one.after_ms < 1.2 * one.before_ms || loss(one) < 0.005 * seen.step_ms;
  });
  double lost_ms = 0;
  for (const Slowdown& one : slower) lost_ms += loss(one);
  if (lost_ms < 0.02 * seen.step_ms) return seen.slowdowns.empty() ? far_below_peak(seen) : std::nullopt;
  const Slowdown worst = std::ranges::max(slower, {}, loss);
  return fixes_for_kernel(seen, worst.operation, /*has_twin=*/true)
      .for_the(
          fmt::format("{} takes {} ms, against {} ms in FP32{}{}", worst.operation,
                      milliseconds_text(worst.after_ms), milliseconds_text(worst.before_ms),
                      slower.size() > 1 ? fmt::format(", and {} more got slower", slower.size() - 1) : "",
                      worst.detail.empty() ? "" : ". It runs " + worst.detail),
          lost_ms);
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
  const bool in_attention =
      seen.trace != nullptr && seen.trace->clues.unfused_attention && timeline::holds_any(named[0], {"bmm"});
  Fixes fixes;
  fixes.offer(in_attention, "That is attention, whose fused kernels take any length",
              "F.scaled_dot_product_attention(query, key, value)");
  fixes.offer(!in_attention,
              seen.trace != nullptr
                  ? "Pad each to the next multiple of 8, or of 64 where that adds little"
                  : "Pad them to a multiple of 8; `ampbench run --advise` measures the gain first");
  return fixes.for_the(
      "these sizes are not a multiple of 16 bytes, which the fastest kernels need: " + join(named, "; "),
      seen.misaligned_ms);
}

Outcome layout_conversion(const Evidence& seen) {
  if (!seen.profile || !seen.may_have_convolutions) return std::nullopt;
  const timeline::StepProfile& profile = *seen.profile;
  const double ms = profile.of(KernelClass::layout);
  if (ms <= 0 || ms < 0.05 * profile.step.kernel_ms) return std::nullopt;
  const std::string evidence = fmt::format("transposes between layouts take {} of kernel time",
                                           share_text(ms, profile.step.kernel_ms));
  if (seen.trace == nullptr)
    return Diagnosis{
        evidence,
        "Convert both the model and its input to channels_last; in strict FP32, go back to contiguous", ms};
  const timeline::Clues& clues = seen.trace->clues;
  const bool strict = profile.step.tensor_core_ms == 0;
  Fixes fixes;
  fixes.offer(
      !clues.channels_last,
      strict
          ? "Try the other memory format, for the model and its input together; in strict FP32 either may win"
          : "Convert both the model and its input",
      fmt::format("model = model.to(memory_format=torch.{0})\ninputs = inputs.to(memory_format=torch.{0})",
                  clues.has_3d_convolutions ? "channels_last_3d" : "channels_last"));
  fixes.offer(clues.channels_last, strict ? "Strict FP32 kernels want the contiguous format; go back to it"
                                          : "channels_last is in use, but something undoes it: look for "
                                            ".contiguous(), view or reshape between convolutions");
  return fixes.for_the(evidence, ms);
}

Outcome attention_fallback(const Evidence& seen) {
  if (seen.trace == nullptr) return std::nullopt;
  const timeline::AttentionClues& attention = seen.trace->clues.math_attention;
  const bool in_16_bits = is_16_bit(attention.type) || (attention.type == Arithmetic::unknown && seen.amp);
  if (!in_16_bits || !matters(seen, attention.ms, 0.03)) return std::nullopt;
  const std::string shapes = timeline::shapes_text(attention.shapes);
  return Diagnosis{
      .evidence = fmt::format(
          "AMP is on, but scaled_dot_product_attention{} runs its math backend, which {}. Its "
          "forward pass takes {}",
          shapes.empty() ? "" : " [" + shapes + "]",
          attention.matmul_ms > 0 ? "computes in FP32 and stores every score" : "stores every score",
          of_the_step(seen, attention.ms)),
      .advice = why_not_fused(seen, attention),
      .ms = attention.ms,
      .code =
          "from torch.nn.attention import SDPBackend, sdpa_kernel\nwith "
          "sdpa_kernel([SDPBackend.FLASH_ATTENTION, "
          "SDPBackend.EFFICIENT_ATTENTION]):\n    output = model(inputs)"};
}

}  // namespace ampbench::rules
