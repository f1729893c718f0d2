#include "harness/catalogue/forecast/card.h"

#include <algorithm>
#include <cmath>

namespace ampbench::forecast {
namespace {

double fp32_lanes(int capability) {
  if (capability < 50) return 192;
  return capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
}

// Volta's tensor cores do 16 FLOPs for each one of 32 FP32 lanes. With FP32 sums, GeForce cards do half of
// that.
double tensor_width(const GpuModel& gpu) {
  return gpu.tensor_cores ? gpu.fp16_tflops / gpu.fp32_tflops * fp32_lanes(gpu.capability) / 512 : 1;
}

double bandwidth_share(const GpuModel& gpu, const Constants& fit) {
  const double share =
      gpu.has_hbm() ? fit.hbm_share : (gpu.is_for_desktops() ? fit.gddr_share : fit.corrected_gddr_share);
  return gpu.capability < 70 ? share * fit.old_bandwidth_share : share;
}

double smooth_minimum(double a, double b) { return std::pow(std::pow(a, -6) + std::pow(b, -6), -1.0 / 6); }

}  // namespace

Card::Card(const GpuModel& gpu, const Constants& constants, double clock_share)
    : fit(constants),
      capability(gpu.capability),
      processors(gpu.processors),
      width(tensor_width(gpu)),
      l2_bytes(gpu.l2_mb * (1 << 20)),
      bytes_rate(gpu.bandwidth_gb_s * 1e3 * bandwidth_share(gpu, fit)) {
  const bool locked = clock_share > 0;
  const double clock = locked ? clock_share : (gpu.is_for_desktops() ? fit.desktop_boost : 1);
  // From Ampere's GA102 on, half of the FP32 lanes also do the integer work.
  const bool dual = capability >= 86;
  const double watts = gpu.power_w > 0 && !locked ? gpu.power_w : 20 * processors;
  const double budget = processors * std::pow(watts / processors, fit.watts_exponent) *
                        (capability >= 89 ? fit.process_gain : 1);
  const auto sustained = [&](double peak_tflops, double share, double tflops_per_watt) {
    return peak_tflops > 0 ? 1e6 * smooth_minimum(peak_tflops * share * clock, budget * tflops_per_watt) : 0;
  };
  const double fp32_share =
      dual ? fit.dual_fp32_share : (capability < 70 ? fit.old_fp32_share : fit.fp32_share);
  fp32_rate = sustained(gpu.fp32_tflops, fp32_share,
                        fit.fp32_tflops_per_watt * (fp32_lanes(capability) > 64 ? fit.dual_fp32_gain : 1));
  fp64_rate = fp32_rate / (gpu.has_hbm() || capability == 37 ? 2 : (dual ? 64 : 32));
  const double tensor_per_watt =
      fit.tensor_tflops_per_watt * std::pow(std::max(width, 1.0), fit.width_exponent);
  // Wider tensor cores are harder to keep fed.
  const double fed = std::pow(width, -fit.feeding_exponent);
  half_rate = sustained(gpu.fp16_tflops, fit.tensor_share * fed, tensor_per_watt);
  tf32_rate = sustained(gpu.tf32_tflops, fit.tf32_share * fed, tensor_per_watt / 2);
  fp8_rate = sustained(gpu.fp8_tflops, fit.tensor_share * fed, tensor_per_watt * fit.fp8_power_gain);
  tile_weight = std::pow(width, fit.tile_exponent);
  const double throttled = fp32_rate / (1e6 * gpu.fp32_tflops * fp32_share * clock);
  cycle_rate = 1e6 * gpu.fp32_tflops / (2 * fp32_lanes(capability)) * clock *
               std::pow(throttled, fit.throttle_exponent);
}

bool Card::has_tensor_cores(Number type) const {
  if (type == Number::tf32) return tf32_rate > 0;
  if (type == Number::fp16) return half_rate > 0;
  return (type == Number::bf16 || type == Number::fp8) && capability >= 80;
}

double Card::flops_rate(Number type) const {
  if (type == Number::fp64) return fp64_rate;
  if (!has_tensor_cores(type)) return is_16_bits(type) ? fp32_rate / fit.plain_half_cost : fp32_rate;
  if (type == Number::tf32) return tf32_rate;
  return type == Number::fp8 && fp8_rate > 0 ? fp8_rate : half_rate;
}

double Card::memory_us(double bytes) const {
  const double reach = fit.l2_reach * l2_bytes;
  const double hits = reach > 0 ? reach * reach / (reach * reach + bytes * bytes) : 0;
  return bytes / (bytes_rate * (1 + fit.l2_gain * hits));
}

double overlapped(double first_us, double second_us) {
  return std::cbrt(first_us * first_us * first_us + second_us * second_us * second_us);
}

}  // namespace ampbench::forecast
