// Operations on [N, C, H, W]. All of one operation's tensors share a type and a layout.
#pragma once

#include <array>

#include "harness/backend/ops/operands.h"
#include "harness/core/phase.h"
#include "harness/core/precision.h"

namespace ampbench {

using Pair = std::array<Index, 2>;  // Height, then width.

struct Window {
  Pair size{1, 1}, stride{1, 1}, padding{0, 0}, dilation{1, 1};

  // Below 1 where the window does not fit.
  [[nodiscard]] Index output_extent(std::size_t axis, Index input) const {
    const Index room = input + 2 * padding[axis] - dilation[axis] * (size[axis] - 1) - 1;
    return room < 0 ? 0 : room / stride[axis] + 1;
  }
  [[nodiscard]] Shape output_shape(const Shape& input, Index channels) const {
    return {input[0], channels, output_extent(0, input[2]), output_extent(1, input[3])};
  }
};

// y = x correlated with w[K, C / groups, R, S]. In a backward direction y is the gradient that comes in, and
// x or w is the one that goes out.
struct Convolution {
  static constexpr auto kName = "convolution";
  Direction direction;
  Tensor x, w, y;
  Window window;
  Index groups = 1;
  Math math = Math::strict;

  [[nodiscard]] double flops() const { return product_flops(y.elements(), w.elements() / w.shape[0]); }
  [[nodiscard]] Operands operands() const {
    if (direction == Direction::forward) return {{x, w}, {y}};
    return direction == Direction::backward_data ? Operands{{y, w}, {x}} : Operands{{x, y}, {w}};
  }
};

// The average counts padding, as PyTorch's does.
struct Pooling {
  static constexpr auto kName = "pooling";
  bool maximum;
  Window window;
  Tensor x, y;
  Tensor reserve;  // Absent in inference.
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {y, reserve}}; }
};

struct PoolingBackward {
  static constexpr auto kName = "pooling_backward";
  Pooling forward;
  Tensor dy, dx;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{dy, forward.x, forward.y, forward.reserve}, {dx}}; }
};

}  // namespace ampbench
