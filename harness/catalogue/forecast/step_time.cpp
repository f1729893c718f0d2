#include "harness/catalogue/forecast/step_time.h"

#include <algorithm>
#include <cmath>

namespace ampbench::forecast {
namespace {

double call_us(const Work& work, const Constants& fit) {
  if (std::holds_alternative<Conv>(work.kernel)) return fit.conv_launch_us;
  // cuDNN launches two kernels for each step, without PyTorch's dispatcher.
  if (const auto* rnn = std::get_if<Recurrence>(&work.kernel))
    return fit.conv_launch_us + 2 * rnn->steps * fit.launch_us / 3;
  const auto* stream = std::get_if<Stream>(&work.kernel);
  if (stream == nullptr) return fit.matmul_launch_us;
  if (stream->family == Family::cast) return fit.cast_launch_us;
  const bool is_norm =
      stream->family >= Family::layer_norm && stream->family <= Family::batch_norm_channels_last;
  return is_norm ? fit.norm_launch_us : fit.launch_us;
}

}  // namespace

double work_ms(const Card& card, const Work& work) {
  return work.count * std::visit([&](const auto& op) { return time_us(card, op, work.type); }, work.kernel) /
         1000;
}

double launching_ms(const Step& step, const Constants& fit) {
  double us = step.views * fit.view_us;
  for (const Work& work : step.work)
    us += work.count * work.launches * call_us(work, fit) *
          (work.phase == Phase::backward ? fit.backward_launch_cost : 1);
  return us / 1000;
}

StepTime combined(double gpu_ms, double cpu_ms, const OwnTime& own, const Constants& fit) {
  const double power = fit.overlap_exponent;
  const double both_ms = std::pow(std::pow(gpu_ms, power) + std::pow(cpu_ms, power), 1 / power);
  return {std::max(both_ms + own.input_wait_ms + own.fixed_ms, own.loader_ms), gpu_ms, cpu_ms};
}

StepTime step_time(const Card& card, const Step& step) {
  double gpu_ms = 0;
  for (const Work& work : step.work) gpu_ms += work_ms(card, work);
  return combined(gpu_ms, std::max(0.0, launching_ms(step, card.fit) + step.own.extra_cpu_ms), step.own,
                  card.fit);
}

double lower_bound_ms(const GpuModel& gpu, const Work& work) {
  Precision arithmetic = work.type == Number::tf32 ? Precision::tf32 : Precision::fp32;
  if (bytes_of(work.type) <= 2) arithmetic = work.type == Number::fp16 ? Precision::fp16 : Precision::bf16;
  double flops = flops_of(work.kernel);
  if (work.type == Number::fp8 && gpu.fp8_tflops > 0) flops *= gpu.bf16_tflops / gpu.fp8_tflops;
  return work.count * gpu.lower_bound_ms(arithmetic, flops, bytes_moved(work.kernel, work.type));
}

}  // namespace ampbench::forecast
