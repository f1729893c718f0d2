// FP8 with real rounding and no gain: the matmul widens its operands to FP32.
#include <cmath>

#include "harness/backend/cpu/loops.h"
#include "harness/backend/cpu/onednn.h"
#include "harness/backend/cpu/plans.h"
#include "harness/core/formulas.h"

namespace ampbench::cpu {
namespace {

constexpr Index kQuantizedTile = 64;

// The tile whose top left is x[top, left], with the padding that it holds.
void quantize_tile(const Quantize& op, float factor, Index top, Index left) {
  const Index rows = op.x.shape[0];
  const Index columns = op.x.shape[1];
  const Index height = std::min(kQuantizedTile, padded_for_fp8(rows) - top);
  const Index width = std::min(kQuantizedTile, padded_for_fp8(columns) - left);
  const Index filled = std::min(width, columns - left);
  std::array<std::byte, kQuantizedTile * kQuantizedTile> codes{};
  Span tile;
  tile.data = codes.data();
  tile.type = op.type();
  for (Index row = 0; row < std::min(height, rows - top); ++row) {
    std::array<float, kQuantizedTile> scaled;
    const float* values = Span(op.x).read((top + row) * columns + left, filled, scaled.data());
    for (Index i = 0; i < filled; ++i) scaled.data()[i] = values[i] * factor;
    tile.commit(row * kQuantizedTile, filled, scaled.data());
  }
  for (Index row = 0; op.plain && row < height; ++row)
    std::copy_n(tile.data + row * kQuantizedTile, width,
                op.plain.data() + (top + row) * op.plain.shape[1] + left);
  for (Index column = 0; op.transposed && column < width; ++column) {
    std::byte* out = op.transposed.data() + (left + column) * op.transposed.shape[1] + top;
    for (Index row = 0; row < height; ++row) out[row] = tile.data[row * kQuantizedTile + column];
  }
}

}  // namespace

Plan make_plan(const Amax& op) {
  const Index pieces = ceil_div(op.x.elements(), kPiece);
  const auto run = [op, pieces, total = op.x.elements()](std::byte* workspace) {
    auto* of_piece = reinterpret_cast<float*>(workspace);
    for_each_piece(total, [&](Index first, Index count) {
      Piece scratch;
      const float* x = Span(op.x).read(first, count, scratch.data());
      float largest = 0;
#pragma omp simd reduction(max : largest)
      for (Index i = 0; i < count; ++i) largest = std::fabs(x[i]) > largest ? std::fabs(x[i]) : largest;
      of_piece[first / kPiece] = largest;
    });
    *op.largest.data<float>() = largest_of(of_piece, pieces);
  };
  return {run, static_cast<std::size_t>(pieces) * sizeof(float)};
}

Plan make_plan(const Quantize& op) {
  return plain([op] {
    const float factor = fp8_factor(op.type(), *op.largest.data<float>());
    *op.scale.data<float>() = 1 / factor;
    const Index across = ceil_div(op.x.shape[1], kQuantizedTile);
    parallel_for(ceil_div(op.x.shape[0], kQuantizedTile) * across, kQuantizedTile * kQuantizedTile,
                 [&](Index tile) {
                   quantize_tile(op, factor, tile / across * kQuantizedTile, tile % across * kQuantizedTile);
                 });
  });
}

Plan make_plan(const ScaledGemm& op) {
  const auto a = describe(DType::f32, {op.m(), op.k()}, {op.k(), 1});
  const auto b = describe(DType::f32, {op.k(), op.n()}, {1, op.k()});
  const auto c = describe(DType::f32, {op.m(), op.n()}, {op.n(), 1});
  const auto description = describe_primitive<dnnl::matmul>(user_scratchpad(), a, b, dnnl::memory::desc(), c);
  Staging staging;
  const Staging::Slot sums = staging.output(op.c);
  const Staging::Slot bias = staging.input(op.bias);
  const BoundPrimitive matmul(description,
                              {{DNNL_ARG_SRC, a, staging.input(op.a)},
                               {DNNL_ARG_WEIGHTS, b, staging.input(op.b)},
                               {DNNL_ARG_DST, c, sums}},
                              staging);
  const auto work = [op, matmul, sums, bias](std::byte* workspace) {
    matmul(workspace);
    const float scale = *op.a_scale.data<float>() * *op.b_scale.data<float>();
    const float* addend = bias.in(workspace);
    const Index width = op.n();
    parallel_for(op.m(), width, [&](Index row) {
      float* out = sums.in(workspace) + row * width;
      for (Index i = 0; i < width; ++i) out[i] = out[i] * scale + (addend != nullptr ? addend[i] : 0);
    });
  };
  return staging.plan(work, description.impl_info_str());
}

}  // namespace ampbench::cpu
