#include "benchmarks/support/suite.h"

namespace ampbench::bench {
namespace {

OpList batch_norm_ops(const Shape& shape, Layout layout, Precision precision, bool backward) {
  const Tensor x = Tensor::make(autocast_type(precision), shape, layout);
  const Tensor weight = Tensor::make(DType::f32, {shape[1]});
  if (x.elements() == shape[1])
    throw InputError("--shape {}: batch norm needs more than one value in a channel", shape_name(shape));
  const BatchNorm norm{.x = x,
                       .weight = weight,
                       .bias = weight.like(),
                       .running_mean = weight.like(),
                       .running_variance = weight.like(),
                       .y = x.like(),
                       .reserve = make_reserve(),
                       .eps = 1e-5,
                       .momentum = 0.1};
  if (!backward) return {{norm}};
  return {
      {BatchNormBackward{
          .forward = norm, .dy = x.like(), .dx = x.like(), .dweight = weight.like(), .dbias = weight.like()}},
      {norm}};
}

// It runs in FP32 under autocast, so in 16 bits it gains nothing and pays for a cast.
OpList layer_norm_ops(const Shape& shape, Precision precision, bool backward) {
  const Tensor x = Tensor::make(DType::f32, shape).rows();
  const Tensor weight = Tensor::make(DType::f32, {shape[3]});
  const LayerNorm norm{.x = x,
                       .weight = weight,
                       .bias = weight.like(),
                       .y = x.like(),
                       .statistics = Tensor::make(DType::f32, {x.shape[0], 2}),
                       .eps = 1e-5F};
  const Tensor dx = x.like();
  OpList ops = backward ? OpList{{LayerNormBackward{.forward = norm,
                                                    .dy = x.like(),
                                                    .dx = dx,
                                                    .dweight = weight.like(),
                                                    .dbias = weight.like()}},
                                 {norm}}
                        : OpList{{norm}};
  const DType type = autocast_type(precision);
  if (type != DType::f32) {
    ops.timed.insert(backward ? ops.timed.end() : ops.timed.begin(),
                     backward ? Cast{dx, x.like(type)} : Cast{x.like(type), x});
  }
  return ops;
}

// FP32 in every precision, since what it reads is a transformer's FP32 residual stream.
OpList rms_norm_ops(const Shape& shape, bool backward) {
  const Tensor x = Tensor::make(DType::f32, shape).rows();
  const RmsNorm norm{.x = x,
                     .weight = Tensor::make(DType::f32, {shape[3]}),
                     .y = x.like(),
                     .inverses = Tensor::make(DType::f32, {x.shape[0]}),
                     .eps = 1e-5F};
  if (!backward) return {{norm}};
  return {{RmsNormBackward{.forward = norm, .dy = x.like(), .dx = x.like(), .dweight = norm.weight.like()}},
          {norm}};
}

}  // namespace

void add_norm_rows(Suite& suite) {
  const std::string format = "N,C,H,W";
  const auto images =
      suite.shapes(format, {{{64, 256, 56, 56}, {64, 2048, 7, 7}}, {{8, 64, 56, 56}}, {{3, 8, 4, 5}}});
  const auto rows =
      suite.shapes(format, {{{4, 1, 512, 768}, {8, 32, 576, 64}}, {{4, 1, 512, 768}}, {{3, 1, 4, 20}}});
  for (const bool backward : {false, true}) {
    const char* direction = backward ? "backward" : "forward";
    for (const Precision precision : suite.options.axes.chosen(&StepSettings::precision)) {
      for (const Shape& shape : images) {
        for (const Layout layout : chosen_or(suite.options.axes.chosen(&StepSettings::layout),
                                             {Layout::contiguous, Layout::channels_last})) {
          suite.add_ops(fmt::format("batch_norm/{}/{}/{}/{}", shape_name(shape), direction, name_of(layout),
                                    name_of(precision)),
                        precision, [=] { return batch_norm_ops(shape, layout, precision, backward); });
        }
      }
      for (const Shape& shape : rows) {
        suite.add_ops(fmt::format("layer_norm/{}/{}/{}", shape_name(shape), direction, name_of(precision)),
                      precision, [=] { return layer_norm_ops(shape, precision, backward); });
        if (precision != Precision::fp32) continue;
        suite.add_ops(fmt::format("rms_norm/{}/{}/fp32", shape_name(shape), direction), precision,
                      [=] { return rms_norm_ops(shape, backward); });
      }
    }
  }
}

}  // namespace ampbench::bench
