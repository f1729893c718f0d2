// Operations on [N, C, ...]. Pooling takes two axes after C, and convolution one to three.
// All of one operation's tensors share a type and a layout.
#pragma once

#include "harness/backend/ops/operands.h"
#include "harness/core/phase.h"
#include "harness/core/precision.h"

namespace ampbench {

// Each list has a number for each axis after C.
struct Window {
  Shape size{1, 1};
  Shape stride = Shape(size.size(), 1);
  Shape padding = Shape(size.size(), 0);
  Shape dilation = Shape(size.size(), 1);

  // Below 1 where the window does not fit.
  [[nodiscard]] Index output_extent(std::size_t axis, Index input) const {
    const Index room = input + 2 * padding[axis] - dilation[axis] * (size[axis] - 1) - 1;
    return room < 0 ? 0 : room / stride[axis] + 1;
  }
  [[nodiscard]] Shape output_shape(const Shape& input, Index channels) const {
    Shape output{input[0], channels};
    for (std::size_t axis = 0; axis < size.size(); ++axis)
      output.push_back(output_extent(axis, input[axis + 2]));
    return output;
  }
};

// y = x correlated with w[K, C / groups, ...]. In a backward direction y is the gradient that comes in, and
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

// A convolution as PyTorch's modules state it. A transposed one is the backward of the plain one that takes
// its output to its input, so it needs no operation of its own.
struct ConvolutionForm {
  Window window;
  Index groups = 1;
  bool transposed = false;
  Shape output_padding = Shape(window.size.size(), 0);  // Each is less than its stride.

  [[nodiscard]] Shape weight_shape(Index in_channels, Index out_channels) const;
  // An extent is below 1 where the window does not fit.
  [[nodiscard]] Shape output_shape(const Shape& input, Index channels) const;
  [[nodiscard]] Convolution op(Direction direction, const Tensor& input, const Tensor& weight,
                               const Tensor& output, Math math) const;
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
