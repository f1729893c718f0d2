// Matmul, and what is made of it: fused attention and RNNs.
#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/catalogue/forecast/card.h"

namespace ampbench::forecast {
namespace {

double padded_to(double size, double unit) { return std::ceil(size / unit) * unit; }

}  // namespace

double tiled_us(const Card& card, const Matmul& shape, Number type) {
  struct Tile {
    double long_side, short_side, cost;
  };
  const Constants& fit = card.fit;
  const bool tensor = card.has_tensor_cores(type);
  const double start = tensor ? fit.tensor_tile_start * std::sqrt(card.width) : fit.plain_tile_start;
  double least = std::numeric_limits<double>::infinity();
  for (const Tile& tile :
       {Tile{128, 128, 1}, Tile{128, 64, fit.half_tile_cost}, Tile{128, 32, fit.quarter_tile_cost},
        Tile{64, 64, fit.quarter_tile_cost}, Tile{32, 32, fit.small_tile_cost}}) {
    const double tiles = shape.batch * std::ceil(std::max(shape.m, shape.n) / tile.long_side) *
                         std::ceil(std::min(shape.m, shape.n) / tile.short_side);
    // Too few tiles to fill the card are split along k.
    const double splits = std::max(1.0, std::floor(std::min(card.processors / tiles, shape.k / 256)));
    const double waves = tiles * splits / card.processors;
    const double whole_waves = std::max(1.0, waves + fit.tail_wave * (std::ceil(waves) - waves));
    // Plain FP32 lanes are slow enough to stay fed by a small tile.
    const double cost = 1 + (tile.cost - 1) * (tensor ? card.tile_weight : fit.plain_tile_weight);
    least =
        std::min(least, whole_waves * tile.long_side * tile.short_side * (shape.k / splits + start) * cost);
  }
  return 2 * least * card.processors / card.flops_rate(type);
}

double time_us(const Card& card, const Matmul& op, Number type) {
  const Constants& fit = card.fit;
  double compute = tiled_us(card, op, type) * (op.batch > 1 ? fit.batched_cost : 1);
  // A product with a vector has a kernel of its own, which pads nothing to a tile.
  if (std::min(op.m, op.n) == 1 && !card.has_tensor_cores(type))
    compute = 2 * op.batch * op.m * op.n * op.k / card.flops_rate(type);
  double bytes = bytes_moved(op, type) * fit.matmul_traffic;
  if (op.misaligned > 0 && card.has_tensor_cores(type)) {
    // An odd size allows loads of one element only, and the wider tensor cores have no kernels of their own
    // for it.
    const double narrowness = std::fmod(op.misaligned * bytes_of(type), 4) != 0 ? 1 : 0.5;
    compute *= 1 + fit.misaligned_cost * narrowness * card.width;
    bytes *= 1 + fit.misaligned_traffic * narrowness;
  }
  double quantising = 0;
  if (type == Number::fp8) {
    bytes += op.m * op.n;  // Its result is in 16 bits.
    if (op.quantises) quantising = fit.kernel_us + fit.fp8_quantise * card.memory_us(3 * op.m * op.k);
  }
  return fit.matmul_us + quantising + overlapped(compute, card.memory_us(bytes));
}

double time_us(const Card& card, const FusedAttention& op, Number type) {
  const Constants& fit = card.fit;
  const double blocks = op.heads * std::ceil(op.queries / 128);
  const double keys =
      padded_to(op.causal ? std::min(op.keys, op.keys / 2 + 64) : op.keys, 64) + fit.attention_start;
  const double flops = 4 * std::max(blocks, card.processors) * std::min(128.0, padded_to(op.queries, 64)) *
                       keys * (padded_to(op.head_size, 32) + fit.attention_softmax);
  double cost = fit.attention_cost * (op.backward ? fit.attention_backward_cost : 1);
  if (card.has_tensor_cores(type)) {
    cost *= std::pow(card.width, fit.attention_width_exponent);
    // FlashAttention needs Ampere, and takes no mask. The memory-efficient kernel does without it.
    if (op.masked || card.capability < 80) cost *= fit.attention_mask_cost;
  }
  // In FP32, that kernel makes each matmul of three in TF32, whatever the switches say.
  const double rate = type == Number::fp32
                          ? std::max(card.fp32_rate, card.tf32_rate / 3 / fit.attention_mask_cost)
                          : card.flops_rate(type);
  return fit.attention_us +
         overlapped(cost * flops / rate, card.memory_us(bytes_moved(op, type) * fit.matmul_traffic));
}

// cuDNN multiplies all inputs at once, and then each step's state, with a small kernel for the gates after
// it.
double time_us(const Card& card, const Recurrence& op, Number type) {
  const double width = op.gates * op.hidden;
  const double rows = op.batch * op.steps;
  const auto matmul = [&](double m, double n, double k) {
    return time_us(card, Matmul{.m = m, .n = n, .k = k, .misaligned = first_misaligned({op.hidden}, type)},
                   type);
  };
  const double gates = time_us(
      card, Stream{Family::elementwise, 3 * op.batch * width * bytes_of(type), op.batch * width}, type);
  if (!op.backward)
    return matmul(rows, width, op.inputs) + op.steps * (matmul(op.batch, width, op.hidden) + gates);
  return op.steps * (matmul(op.batch, op.hidden, width) + gates) + matmul(rows, op.inputs, width) +
         matmul(width, op.inputs + op.hidden, rows);
}

}  // namespace ampbench::forecast
