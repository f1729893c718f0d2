#include "reports/html/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/core/text.h"

namespace ampbench::html {
namespace {

constexpr int kMostTicks = 7;

// timeline.js has the same rule, for when the reader zooms.
std::vector<double> even_ticks(double low, double high) {
  const double least = (high - low) / kMostTicks;
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double step = power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  std::vector<double> ticks;
  for (int i = 0; i <= kMostTicks; ++i) {
    // Adding zero turns -0 into 0.
    if (const double tick = (std::ceil(low / step) + i) * step + 0.0; tick <= high) ticks.push_back(tick);
  }
  return ticks;
}

std::vector<double> ratio_ticks(double low, double high) {
  const double span = high / low;
  const std::vector<double> leads = span > 3000  ? std::vector{1.0}
                                    : span > 150 ? std::vector{1.0, 3.0}
                                    : span > 10  ? std::vector{1.0, 2.0, 5.0}
                                                 : std::vector{1.0, 1.5, 2.0, 3.0, 5.0, 7.0};
  const double decades_apart = std::ceil(std::log10(span) / kMostTicks);
  std::vector<double> ticks;
  for (int power = -45; power < 40; ++power) {
    if (std::fmod(power, decades_apart) != 0) continue;
    for (const double lead : leads) {
      if (const double tick = lead * std::pow(10, power); tick >= low && tick <= high) ticks.push_back(tick);
    }
  }
  return ticks;
}

}  // namespace

double Scale::percent(double value) const {
  const double share = spacing == Spacing::linear ? (value - low) / (high - low)
                                                  : std::log(value / low) / std::log(high / low);
  return share > 0 ? 100 * std::min(share, 1.0) : 0;
}

std::vector<double> Scale::ticks() const {
  // Over a short range a logarithmic axis is nearly linear, and holds too few of its own round numbers.
  return spacing == Spacing::linear || high < 2.5 * low ? even_ticks(low, high) : ratio_ticks(low, high);
}

Scale scale_around(double low, double high, Spacing spacing) {
  if (spacing == Spacing::logarithmic) {
    const double margin = std::max(1.03, std::pow(high / low, 0.04));
    return {low / margin, high * margin, spacing};
  }
  const double margin = high > low ? 0.03 * (high - low) : 1;
  return {low - margin, high + margin, spacing};
}

Scale scale_up_to(double high) { return {0, high > 0 ? 1.02 * high : 1}; }

std::string tick_text(double value) {
  const double size = std::abs(value);
  if (size >= 1000 && size < 1e6 && value == std::round(value)) return with_commas(std::llround(value));
  if (!std::isfinite(size) || size == 0 || (size >= 1e-3 && size < 1e6)) return fmt::format("{:g}", value);
  const double power = std::floor(std::log10(size) + 1e-9);
  return fmt::format("{:g}e{:g}", value / std::pow(10, power), power);
}

}  // namespace ampbench::html
