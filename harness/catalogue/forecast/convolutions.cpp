// A convolution is a matmul of its implicit shape, plus the passes that get its operands into cuDNN's layout.
#include <algorithm>
#include <cmath>

#include "harness/catalogue/forecast/card.h"

namespace ampbench::forecast {
namespace {

double input_bytes(const Conv& op, Number type) {
  return op.batch * op.in_pixels * op.in_channels * bytes_of(type);
}
double output_bytes(const Conv& op, Number type) {
  return op.batch * op.out_pixels * op.out_channels * bytes_of(type);
}

// It has too few multiply-adds for each value to use tensor cores.
double depthwise_us(const Card& card, const Conv& op, Number type) {
  const Constants& fit = card.fit;
  const bool nhwc = op.channels_last;
  const double pixels = op.direction == Direction::backward_data ? op.in_pixels : op.out_pixels;
  const double cycles =
      nhwc ? fit.depthwise_nhwc_cycles
           : (is_16_bits(type) && card.half_rate > 0 ? fit.depthwise_cycles : fit.depthwise_fp32_cycles);
  const double compute =
      op.batch * op.out_channels * pixels * (op.taps + fit.depthwise_output_taps) * cycles / card.cycle_rate;
  const double memory =
      card.memory_us(bytes_moved(op, type) * (nhwc ? fit.depthwise_nhwc_traffic : fit.depthwise_traffic));
  const double gradient_cost = nhwc ? fit.depthwise_nhwc_gradient_cost : fit.depthwise_gradient_cost;
  return fit.conv_us + overlapped(compute * (op.direction == Direction::forward ? 1 : gradient_cost), memory);
}

Matmul implicit_matmul(const Card& card, const Conv& op, bool tensor) {
  // Narrow groups run several to a tile, most of which is then zeros.
  const double group_width = tensor ? card.fit.group_width : card.fit.plain_group_width;
  const double merged = std::clamp(group_width * op.groups / op.in_channels, 1.0, op.groups);
  const auto channels = [&](double all) {
    const double own = all / op.groups * merged;
    const double unit = own <= 4 ? 4 : 8;
    return tensor && op.groups == 1 ? std::ceil(own / unit) * unit : own;
  };
  const double in = channels(op.in_channels);
  const double out = channels(op.out_channels);
  const double groups = op.groups / merged;
  const double rows = op.batch * op.out_pixels;
  if (op.direction == Direction::forward) return {.batch = groups, .m = rows, .n = out, .k = in * op.taps};
  if (op.direction == Direction::backward_data)
    return {.batch = groups, .m = rows, .n = in, .k = out * op.taps};
  return {.batch = groups, .m = out, .n = in * op.taps, .k = rows};
}

double arithmetic_cost(const Card& card, const Conv& op, Number type) {
  const Constants& fit = card.fit;
  const bool tensor = card.has_tensor_cores(type);
  double cost =
      tensor ? fit.tensor_conv_cost * std::pow(card.width, fit.wide_conv_exponent) : fit.plain_conv_cost;
  if (tensor && type == Number::tf32) cost *= fit.tf32_conv_cost;
  if (op.direction == Direction::backward_data)
    cost *= op.is_strided() ? fit.strided_gradient_cost : fit.data_gradient_cost;
  if (op.direction == Direction::backward_weights)
    cost *= tensor ? fit.weight_gradient_cost : fit.plain_weight_gradient_cost;
  if (op.groups > 1)
    return cost * (tensor ? fit.grouped_cost * (op.channels_last ? 1 : fit.grouped_nchw_cost)
                          : fit.plain_grouped_cost);
  if (op.in_channels <= 4) return cost * (tensor ? fit.stem_cost : 1);
  const bool winograd =
      !tensor && op.taps == 9 && op.dimensions == 2 && !op.is_strided() && op.in_channels >= 16;
  return winograd ? cost * fit.winograd_cost : cost;
}

double dense_us(const Card& card, const Conv& op, Number type) {
  const Constants& fit = card.fit;
  const bool tensor = card.has_tensor_cores(type);
  const double compute =
      tiled_us(card, implicit_matmul(card, op, tensor), type) * arithmetic_cost(card, op, type);
  const double bytes = bytes_moved(op, type) * (op.taps == 1 ? fit.pointwise_traffic : fit.conv_traffic);
  double copying = 0;
  if (tensor && !op.channels_last && op.in_pixels > 1) {
    // Tensor cores read channels-last, so cuDNN transposes the operands and the result.
    // From Ampere on, a 1x1 convolution often runs as a plain matmul instead.
    const double passes =
        op.taps == 1 && card.capability >= 80 ? fit.nchw_pointwise_traffic : fit.nchw_traffic;
    copying = passes * (fit.kernel_us + card.memory_us(input_bytes(op, type)) +
                        card.memory_us(output_bytes(op, type)));
  } else if (tensor) {
    if (first_misaligned({op.in_channels}, type) > 0)
      copying += fit.padding_traffic * card.memory_us(input_bytes(op, type));
    if (first_misaligned({op.out_channels}, type) > 0)
      copying += fit.padding_traffic * card.memory_us(output_bytes(op, type));
  }
  return fit.conv_us + copying + overlapped(compute, card.memory_us(bytes));
}

}  // namespace

double time_us(const Card& card, const Conv& op, Number type) {
  if (op.is_depthwise()) return depthwise_us(card, op, type);
  // cuDNN has no BF16 before Ampere, and PyTorch's own fallback unfolds each sample in turn.
  if (type == Number::bf16 && card.capability < 80) {
    const double unfolded =
        2 * op.batch * op.out_pixels * op.in_channels * (op.taps > 1 ? op.taps : 0) * bytes_of(type);
    const Matmul sample{
        .m = op.out_pixels, .n = op.out_channels / op.groups, .k = op.in_channels / op.groups * op.taps};
    return card.memory_us(unfolded) +
           op.batch * op.groups * (card.fit.kernel_us + time_us(card, sample, type));
  }
  const double us = dense_us(card, op, type);
  // TF32 is only allowed, and cuDNN still has its FP32 engines.
  return type == Number::tf32 && card.tf32_rate > 0 ? std::min(us, dense_us(card, op, Number::fp32)) : us;
}

}  // namespace ampbench::forecast
