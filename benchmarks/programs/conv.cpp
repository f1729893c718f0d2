#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

Convolution convolution_of(const Shape& s, Direction direction, Layout layout, Precision precision) {
  const Window window{{s[5], s[5]}, {s[6], s[6]}, {s[7], s[7]}};
  const Shape input{s[0], s[1], s[2], s[3]};
  const Shape output = window.output_shape(input, s[4]);
  if (s[1] % s[8] != 0 || s[4] % s[8] != 0 || output[2] < 1 || output[3] < 1) {
    throw InputError("--shape {}: GROUPS must divide C and K, and KERNEL must fit in the padded image",
                     shape_name(s));
  }
  const auto tensor = [&](const Shape& shape) {
    return Tensor::make(autocast_type(precision), shape, layout);
  };
  return {direction, tensor(input),        tensor({s[4], s[1] / s[8], s[5], s[5]}), tensor(output), window,
          s[8],      cudnn_math(precision)};
}

}  // namespace

void add_conv_rows(Suite& suite) {
  // A stem, a 3x3, a 1x1, a grouped one and a depthwise one.
  const DefaultShapes defaults{
      {{64, 3, 224, 224, 64, 7, 2, 3, 1},
       {64, 128, 28, 28, 128, 3, 1, 1, 1},
       {64, 1024, 14, 14, 256, 1, 1, 0, 1},
       {64, 256, 28, 28, 256, 3, 1, 1, 32},
       {64, 144, 56, 56, 144, 3, 1, 1, 144}},
      {{4, 64, 28, 28, 64, 3, 1, 1, 1}, {4, 128, 14, 14, 128, 3, 1, 1, 8}, {4, 96, 28, 28, 96, 3, 1, 1, 96}},
      {{2, 3, 7, 6, 8, 3, 2, 1, 1}, {2, 8, 5, 5, 8, 3, 1, 1, 8}}};
  const Axes& axes = suite.options.axes;
  for (const Shape& shape : suite.shapes("N,C,H,W,K,KERNEL,STRIDE,PAD,GROUPS", defaults)) {
    for (const Direction direction :
         {Direction::forward, Direction::backward_data, Direction::backward_weights}) {
      for (const Layout layout :
           chosen_or(axes.chosen(&StepSettings::layout), {Layout::contiguous, Layout::channels_last})) {
        for (const Precision precision : axes.chosen(&StepSettings::precision)) {
          for (const Switch search :
               chosen_or(axes.chosen(&StepSettings::autotune), {Switch::off, Switch::on})) {
            suite.add_ops(
                fmt::format("conv/{}/{}/{}/{}/{}", shape_name(shape), name_of(direction), name_of(layout),
                            name_of(precision), search == Switch::on ? "search" : "heuristic"),
                precision, [=] {
                  return OpList{
                      {convolution_of(shape, direction, layout, precision)}, {}, search == Switch::on};
                });
          }
        }
      }
    }
  }
}

}  // namespace ampbench::bench
