#include "harness/catalogue/steps/work.h"

#include <cmath>

namespace ampbench::forecast {
namespace {

struct Amounts {
  double multiply_adds = 0, elements = 0;
};

Amounts amounts_of(const Matmul& op) {
  return {op.batch * op.m * op.n * op.k, op.batch * (op.m * op.k + op.k * op.n + op.m * op.n)};
}

Amounts amounts_of(const Conv& op) {
  const double weights = op.out_channels * op.in_channels / op.groups * op.taps;
  // A strided 1x1 convolution never reads most of its input.
  const double pixels_read = op.direction == Direction::backward_data
                                 ? op.in_pixels
                                 : std::min(op.in_pixels, op.out_pixels * op.taps);
  return {op.batch * op.out_pixels * weights,
          op.batch * (pixels_read * op.in_channels + op.out_pixels * op.out_channels) + weights};
}

Amounts amounts_of(const FusedAttention& op) {
  const double passes = op.backward ? 2 : 1;
  return {passes * op.heads * op.queries * op.keys * op.head_size * (op.causal ? 1 : 2),
          passes * 2 * op.heads * (op.queries + op.keys) * op.head_size};
}

Amounts amounts_of(const Recurrence& op) {
  const double passes = op.backward ? 2 : 1;
  const double weights = op.gates * op.hidden * (op.inputs + op.hidden);
  return {passes * op.batch * op.steps * weights,
          passes * (op.batch * op.steps * (op.inputs + op.hidden) + weights)};
}

Amounts amounts_of(const Stream& /*op*/) { return {}; }

Amounts kernel_amounts(const Kernel& kernel) {
  return std::visit([](const auto& op) { return amounts_of(op); }, kernel);
}

}  // namespace

double flops_of(const Kernel& kernel) { return 2 * kernel_amounts(kernel).multiply_adds; }

double bytes_moved(const Kernel& kernel, Number type) {
  const auto* stream = std::get_if<Stream>(&kernel);
  return stream != nullptr ? stream->bytes : kernel_amounts(kernel).elements * bytes_of(type);
}

double first_misaligned(std::initializer_list<double> sizes, Number type) {
  for (const double size : sizes) {
    if (size > 1 && std::fmod(size * bytes_of(type), 16) != 0) return size;
  }
  return 0;
}

Number matmul_number(Number stored, Precision precision, const Matmul& shape) {
  if (stored == Number::fp32 && matmul_math(precision) == Math::tf32) return Number::tf32;
  const bool suits_fp8 = shape.batch == 1 && first_misaligned({shape.m, shape.n, shape.k}, Number::fp8) == 0;
  return is_16_bits(stored) && precision == Precision::fp8 && suits_fp8 ? Number::fp8 : stored;
}

// TF32 is cuDNN's default, so it also serves what autocast leaves in FP32.
Number cudnn_number(Number stored, Precision precision) {
  return stored == Number::fp32 && precision != Precision::fp32 ? Number::tf32 : stored;
}

void add_loss_scaler(Step& step, double gradient_elements) {
  if (gradient_elements <= 0) return;
  step.work.push_back({.name = "GradScaler.unscale_",
                       .kernel = Stream{Family::optimizer, 8 * gradient_elements, gradient_elements},
                       .phase = Phase::scaler});
  step.work.push_back({.name = "GradScaler",
                       .kernel = Stream{Family::elementwise, 8, 1},
                       .phase = Phase::scaler,
                       .count = 8});
}

}  // namespace ampbench::forecast
