#include "harness/backend/ops/spatial.h"

namespace ampbench {

Shape ConvolutionForm::weight_shape(Index in_channels, Index out_channels) const {
  Shape shape =
      transposed ? Shape{in_channels, out_channels / groups} : Shape{out_channels, in_channels / groups};
  shape.insert(shape.end(), window.size.begin(), window.size.end());
  return shape;
}

Shape ConvolutionForm::output_shape(const Shape& input, Index channels) const {
  if (!transposed) return window.output_shape(input, channels);
  Shape output{input[0], channels};
  for (std::size_t axis = 0; axis < window.size.size(); ++axis) {
    output.push_back((input[axis + 2] - 1) * window.stride[axis] - 2 * window.padding[axis] +
                     window.dilation[axis] * (window.size[axis] - 1) + output_padding[axis] + 1);
  }
  return output;
}

Convolution ConvolutionForm::op(Direction direction, const Tensor& input, const Tensor& weight,
                                const Tensor& output, Math math) const {
  if (!transposed)
    return {.direction = direction,
            .x = input,
            .w = weight,
            .y = output,
            .window = window,
            .groups = groups,
            .math = math};
  if (direction != Direction::backward_weights)
    direction = direction == Direction::forward ? Direction::backward_data : Direction::forward;
  return {.direction = direction,
          .x = output,
          .w = weight,
          .y = input,
          .window = window,
          .groups = groups,
          .math = math};
}

}  // namespace ampbench
