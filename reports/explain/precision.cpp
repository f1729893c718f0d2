// The precision that really ran.
#include "harness/core/text.h"
#include "reports/explain/explanation.h"

namespace ampbench {
namespace {

using timeline::Analysis;
using timeline::Arithmetic;

std::string arithmetic_words(Arithmetic type) {
  return std::array{
      "strict FP32", "TF32", "FP16", "BF16", "FP8", "another type", "a type that is not recorded"}
      .at(static_cast<std::size_t>(type));
}

}  // namespace

Arithmetic main_precision(const Analysis& analysis) {
  const timeline::StepProfile& profile = analysis.profile;
  // Attention's fallback turns 16-bit inputs into FP32, which is not the precision that the user chose.
  const timeline::AttentionClues& attention = analysis.clues.math_attention;
  const double fallback_ms = is_16_bit(attention.type) ? attention.matmul_ms : 0;
  const double wide_ms =
      std::max(0.0, profile.of(Arithmetic::fp32) + profile.of(Arithmetic::tf32) - fallback_ms);
  const double narrow_ms = profile.in_16_bits();
  if (fallback_ms > 0 && fallback_ms + narrow_ms >= wide_ms) return attention.type;
  if (profile.of(Arithmetic::fp8) > 0.25 * (wide_ms + narrow_ms)) return Arithmetic::fp8;
  if (profile.of(Arithmetic::other) > wide_ms + narrow_ms) return Arithmetic::other;
  if (wide_ms + narrow_ms <= profile.of(Arithmetic::unknown)) return Arithmetic::unknown;
  if (narrow_ms >= wide_ms)
    return profile.of(Arithmetic::bf16) > profile.of(Arithmetic::fp16) ? Arithmetic::bf16 : Arithmetic::fp16;
  return profile.of(Arithmetic::tf32) >= 0.005 * wide_ms ? Arithmetic::tf32 : Arithmetic::fp32;
}

std::string precision_sentence(const Analysis& analysis) {
  const timeline::StepProfile& profile = analysis.profile;
  std::vector<std::pair<Arithmetic, double>> shares(profile.arithmetic_ms.begin(),
                                                    profile.arithmetic_ms.end());
  double total = 0;
  for (const auto& share : shares) total += share.second;
  const Arithmetic main = main_precision(analysis);
  if (main == Arithmetic::unknown)
    return "cannot be told: no matmul or convolution with a known type was seen.";
  std::erase_if(shares, [&](const auto& share) { return share.second < 0.005 * total; });
  std::ranges::stable_sort(shares, std::greater(), [](const auto& share) { return share.second; });
  std::vector<std::string> parts;
  for (const auto& [type, ms] : shares)
    parts.push_back(fmt::format("{:.0f}% {}", 100 * ms / total, arithmetic_words(type)));
  std::string text = main == Arithmetic::tf32 && shares.size() > 1 ? "TF32 in part" : arithmetic_words(main);
  if (shares.size() > 1 || (!shares.empty() && shares[0].first != main))
    text += fmt::format(" (matmul and convolution time is {})", join(parts, ", "));
  if (const auto share = profile.step.tensor_core_share(); share && analysis.gpu)
    text += fmt::format(". Tensor cores do {:.0f}% of recognised matmul and convolution time", 100 * *share);
  if (const double ms = profile.of(timeline::KernelClass::quantize); ms > 0.005 * profile.step_ms) {
    text += profile.of(Arithmetic::fp8) > 0
                ? fmt::format(". Scaling and casting for FP8 cost {} ms, beside {} ms of FP8 matmul",
                              milliseconds_text(ms), milliseconds_text(profile.of(Arithmetic::fp8)))
                : fmt::format(". Quantising and dequantising take {} of kernel time",
                              share_text(ms, profile.step.kernel_ms));
  }
  return text + ".";
}

}  // namespace ampbench
