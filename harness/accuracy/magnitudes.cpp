#include "harness/accuracy/magnitudes.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace ampbench::accuracy {
namespace {

constexpr int kBias = 127;
constexpr int kLeastPower = -8, kMostPower = 32;  // Of the loss scales.

// The sum of the bins whose exponent is below the given one.
double below(const std::array<double, 256>& bins, int exponent) {
  return std::accumulate(bins.begin(), bins.begin() + exponent + kBias, 0.0);
}

}  // namespace

void Magnitudes::add(FloatSpan gradient, bool judged) {
  Bins mass{};
  for (const float value : gradient) {
    const std::uint32_t bits = std::bit_cast<std::uint32_t>(value) & 0x7fffffffU;
    if (bits == 0) continue;
    ++counts_[bits >> 23];
    // FP16 rounds 65,520 up to 65,536, which it cannot hold.
    ++rounded_counts_[std::min(255U, (bits + 0x1000U) >> 23)];
    mass[bits >> 23] += std::abs(value);
    ++total_;
  }
  if (judged) add_mass(mass);
}

void Magnitudes::add(const Binned& gradient) {
  Bins mass{};
  for (std::size_t i = 0; i < gradient.exponents.size(); ++i) {
    const int exponent = gradient.exponents[i];
    counts_.at(exponent) += gradient.counts.at(i);
    rounded_counts_.at(exponent) += gradient.counts[i];
    total_ += gradient.counts[i];
    mass.at(exponent) = gradient.masses.at(i);
  }
  // One value is enough to overflow, and a sample would miss it.
  add(FloatSpan(&gradient.largest, 1), /*judged=*/false);
  if (gradient.judged) add_mass(mass);
}

void Magnitudes::add_mass(Bins mass) {
  const double sum = std::accumulate(mass.begin(), mass.end(), 0.0);
  if (!(sum > 0) || !std::isfinite(sum)) return;
  for (double& share : mass) share /= sum;
  mass_shares_.push_back(mass);
}

std::vector<GradientBin> Magnitudes::histogram() const {
  std::vector<GradientBin> bins;
  for (int biased = 0; biased < 256; ++biased) {
    if (counts_[biased] > 0) bins.push_back({biased - kBias, counts_[biased] / total_});
  }
  return bins;
}

// FP16's least number is 2^-24, and half of that rounds to zero. Its least normal one is 2^-14.
std::vector<ScaleOutcome> Magnitudes::outcomes() const {
  std::vector<ScaleOutcome> scales;
  for (int power = kLeastPower; power <= kMostPower && total_ > 0; ++power) {
    const double vanishing = below(counts_, -25 - power);
    const double overflowing =
        std::accumulate(rounded_counts_.begin() + 16 - power + kBias, rounded_counts_.end(), 0.0);
    ScaleOutcome& outcome =
        scales.emplace_back(ScaleOutcome{.scale = std::ldexp(1, power),
                                         .underflow = vanishing / total_,
                                         .subnormal = (below(counts_, -14 - power) - vanishing) / total_,
                                         .overflow = overflowing / total_});
    for (const Bins& mass : mass_shares_)
      outcome.worst_loss = std::max(outcome.worst_loss, below(mass, -25 - power));
    outcome.safe = outcome.overflow == 0 && outcome.worst_loss <= 0.01;
  }
  return scales;
}

}  // namespace ampbench::accuracy
