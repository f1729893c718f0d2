// Convolutions in one, two and three dimensions, plain and transposed, in each direction.
#include <algorithm>

#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

// The last five numbers are K, KERNEL, STRIDE, PAD and GROUPS.
ConvolutionShape convolution_of(const Shape& numbers, bool transposed) {
  const auto rest = numbers.end() - 5;
  const auto each_axis = [&](Index value) { return Shape(numbers.size() - 7, value); };
  const ConvolutionShape shape{
      .input = {numbers.begin(), rest},
      .out_channels = rest[0],
      .form = {
          .window = {.size = each_axis(rest[1]), .stride = each_axis(rest[2]), .padding = each_axis(rest[3])},
          .groups = rest[4],
          .transposed = transposed}};
  if (shape.input[1] % shape.form.groups != 0 || shape.out_channels % shape.form.groups != 0 ||
      std::ranges::min(shape.form.output_shape(shape.input, shape.out_channels)) < 1) {
    throw InputError("--shape {}: GROUPS must divide C and K, and {}", shape_name(numbers),
                     transposed ? "PAD must leave some output" : "KERNEL must fit in the padded image");
  }
  return shape;
}

void add_convolution_rows(Suite& suite, const Shape& numbers, bool transposed) {
  const Axes& axes = suite.options.axes;
  const ConvolutionShape shape = convolution_of(numbers, transposed);
  for (const Direction direction :
       {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
    for (const Layout layout :
         chosen_or(axes.chosen(&StepSettings::layout), {Layout::contiguous, Layout::channels_last})) {
      for (const Precision precision : axes.chosen(&StepSettings::precision)) {
        for (const Switch search :
             chosen_or(axes.chosen(&StepSettings::autotune), {Switch::off, Switch::on})) {
          const StepSettings settings{.precision = precision, .layout = layout, .autotune = search};
          suite.add_ops(fmt::format("{}/{}/{}/{}/{}/{}", transposed ? "conv_transpose" : "conv",
                                    shape_name(numbers), name_of(direction), name_of(layout),
                                    name_of(precision), search == Switch::on ? "search" : "heuristic"),
                        precision, [=] { return convolution_ops(shape, direction, settings); });
        }
      }
    }
  }
}

}  // namespace

void add_conv_rows(Suite& suite) {
  const std::string formats =
      "N,C,H,W,K,KERNEL,STRIDE,PAD,GROUPS N,C,L,K,KERNEL,STRIDE,PAD,GROUPS "
      "N,C,D,H,W,K,KERNEL,STRIDE,PAD,GROUPS";
  // A stem, a 3x3, a 1x1, a grouped one and a depthwise one; then Whisper's second, and one of R3D-18's.
  const DefaultShapes plain{{{64, 3, 224, 224, 64, 7, 2, 3, 1},
                             {64, 128, 28, 28, 128, 3, 1, 1, 1},
                             {64, 1024, 14, 14, 256, 1, 1, 0, 1},
                             {64, 256, 28, 28, 256, 3, 1, 1, 32},
                             {64, 144, 56, 56, 144, 3, 1, 1, 144},
                             {16, 768, 3000, 768, 3, 2, 1, 1},
                             {8, 64, 16, 56, 56, 64, 3, 1, 1, 1}},
                            {{4, 64, 28, 28, 64, 3, 1, 1, 1},
                             {4, 128, 14, 14, 128, 3, 1, 1, 8},
                             {4, 96, 28, 28, 96, 3, 1, 1, 96},
                             {2, 128, 750, 128, 3, 2, 1, 1},
                             {1, 32, 8, 28, 28, 32, 3, 1, 1, 1}},
                            {{2, 3, 7, 6, 8, 3, 2, 1, 1}, {2, 8, 5, 5, 8, 3, 1, 1, 8}}};
  // A decoder's doubling of the resolution.
  const DefaultShapes transposed{
      {{64, 256, 28, 28, 128, 4, 2, 1, 1}}, {{4, 64, 14, 14, 32, 4, 2, 1, 1}}, {{2, 8, 3, 4, 8, 4, 2, 1, 1}}};
  if (!suite.options.transposed) {
    for (const Shape& shape : suite.shapes(formats, plain))
      add_convolution_rows(suite, shape, /*transposed=*/false);
  }
  if (suite.options.transposed || suite.options.shapes.empty()) {
    for (const Shape& shape : suite.shapes(formats, transposed))
      add_convolution_rows(suite, shape, /*transposed=*/true);
  }
}

}  // namespace ampbench::bench
