#include "harness/findings/rates.h"

#include <fmt/format.h>

#include "harness/timeline/inputs.h"

namespace ampbench {
namespace {

using timeline::Arithmetic;
using timeline::Operation;

double peak_for(const GpuModel& gpu, Arithmetic type) {
  if (type == Arithmetic::fp8) return gpu.fp8_tflops;
  if (type == Arithmetic::other || type == Arithmetic::unknown) return 0;
  return gpu.peak_tflops(parse_name<Precision>(name_of(type)));
}

// The extents that can lie along memory: any of a matmul's, and a convolution's channels.
Shape extents_of(const Operation& operation) {
  std::vector<Shape> shapes = timeline::numbers_by_input(operation.shapes);
  std::erase_if(shapes, [](const Shape& shape) { return shape.size() < 2; });
  if (shapes.size() < 2) return {};
  if (timeline::holds_any(operation.name, {"mm"})) {
    const Shape& b = shapes.back();
    return {b.back(), b[b.size() - 2]};
  }
  if (operation.name != "aten::convolution" && operation.name != "aten::convolution_backward") return {};
  const Shape& w = shapes.back();
  // Nobody can pad an image's three channels, or a depthwise filter's one.
  return w[1] > 4 ? Shape{w[0], w[1]} : Shape{};
}

}  // namespace

double Rate::lost_ms() const {
  constexpr double kGood = 0.6;
  return operation.own_ms * std::max(0.0, 1 - efficiency.value_or(0) / kGood);
}

std::string peak_share_text(std::optional<double> share) {
  if (!share) return "";
  return *share < 0.01 ? ", under 1% of the card's peak"
                       : fmt::format(", {:.0f}% of the card's peak", 100 * *share);
}

std::string Rate::text() const {
  return fmt::format("runs at {:.{}f} TFLOP/s{}", tflops, tflops < 1 ? 3 : 1, peak_share_text(peak_share));
}

Rates rates_of(const timeline::Analysis& analysis, const std::optional<GpuModel>& gpu) {
  constexpr double kFewestFlops = 1e8;
  Rates rates;
  double flops = 0, rated_ms = 0, all_ms = 0, at_peak_ms = 0;
  bool has_peaks = true;
  for (const Operation& operation : analysis.operations) {
    all_ms += operation.own_ms;
    // Without the GPU's events, an operation's time is only that of launching it.
    if (operation.flops <= 0 || operation.own_ms <= 0 ||
        (!analysis.gpu && (analysis.clues.ran_on_a_gpu || analysis.has_calls || analysis.foreign_events > 0)))
      continue;
    const double work = operation.flops * operation.calls;
    Rate& rate =
        rates.operations.emplace_back(Rate{.operation = operation, .tflops = work / operation.own_ms / 1e9});
    flops += work;
    rated_ms += operation.own_ms;
    const Arithmetic type =
        operation.arithmetic != Arithmetic::unknown ? operation.arithmetic : operation.type;
    const double peak = gpu ? peak_for(*gpu, type) : 0;
    has_peaks = has_peaks && peak > 0;
    if (peak <= 0) continue;
    rate.peak_share = rate.tflops / peak;
    at_peak_ms += work / peak / 1e9;
    if (operation.flops < kFewestFlops || gpu->bandwidth_gb_s <= 0) continue;
    const double bytes = operation.calls * operation.elements *
                         (type == Arithmetic::fp8 ? 1
                          : is_16_bit(type)       ? 2
                                                  : 4);
    rate.efficiency = std::max(*rate.peak_share, bytes / gpu->bandwidth_gb_s / 1e6 / operation.own_ms);
  }
  if (flops == 0 || !(analysis.profile.step_ms > 0)) return rates;
  rates.step_tflops = flops / analysis.profile.step_ms / 1e9;
  rates.coverage = rated_ms / std::max(all_ms, analysis.profile.all_matmul());
  if (has_peaks) rates.step_peak_share = at_peak_ms / analysis.profile.step_ms;
  return rates;
}

Shape odd_sizes(const Operation& operation) {
  const bool as_tf32 = operation.type == Arithmetic::fp32 && operation.tensor_core_ms > 0;
  if (operation.role != timeline::Role::matmul || operation.slow_ms <= 0 ||
      (!is_16_bit(operation.type) && !as_tf32))
    return {};
  Shape odd = extents_of(operation);
  std::erase_if(odd, [&](Index extent) { return extent % (as_tf32 ? 4 : 8) == 0 || extent <= 4; });
  return odd;
}

std::string operation_text(const Operation& operation) {
  const std::string shapes = timeline::shapes_text(operation.shapes);
  return fmt::format("{}{} in {}", operation.name, shapes.empty() ? "" : " [" + shapes + "]",
                     name_of(operation.phase));
}

}  // namespace ampbench
