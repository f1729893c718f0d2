#include <algorithm>

#include "harness/training/layers/layers.h"

namespace ampbench::layers {
namespace {

// In the case's layout. If an earlier layer left it, the conversion is part of this one's time.
Value with_pixels(Network& net, const Value& input, std::size_t axes) {
  const std::vector<std::vector<std::string>> names{
      {"channels", "length"}, {"channels", "height", "width"}, {"channels", "depth", "height", "width"}};
  expect_axes(input, names.at(axes - 1));
  return net.relayout(input, net.settings().layout);
}

// For a layer that takes one, two or three axes after the channels.
Value with_any_pixels(Network& net, const Value& input) {
  const std::size_t rank = input->tensor.shape.size();
  return with_pixels(net, input, rank > 2 ? rank - 2 : 2);
}

Tensor windowed_output(const Value& x, const ConvolutionForm& form, Index channels) {
  const Shape shape = form.output_shape(x->tensor.shape, channels);
  if (std::ranges::min(shape) >= 1) return Tensor::make(x->tensor.type, shape, x->tensor.layout);
  if (form.transposed) throw InputError("its padding leaves nothing of {}; lower it", sample_shape_text(x));
  Shape reach = form.window.size;
  for (std::size_t axis = 0; axis < reach.size(); ++axis)
    reach[axis] = (reach[axis] - 1) * form.window.dilation[axis] + 1;
  throw InputError("its window of {} does not fit in {}; pad it, or enlarge the input", shape_text(reach),
                   sample_shape_text(x));
}

Tensor by_channel(const Tensor& image) {
  const Shape& shape = image.shape;
  const Index pixels = pixel_count(shape);
  return image.view(image.layout == Layout::channels_last ? Shape{shape[0] * pixels, shape[1], 1}
                                                          : Shape{shape[0], shape[1], pixels});
}

Value pool(Network& net, const Pooling& forward, const Value& x) {
  net.emit(forward);
  return net.record(forward.y, {x}, [&net, forward, x](const Tensor& dy) {
    net.contribute(x, [&](const Tensor& dx) { net.emit(PoolingBackward{forward, dy, dx.as_image()}); });
  });
}

Value window_pool(Network& net, bool maximum, const Options& options, const Value& input) {
  Window window{options.for_each_axis("kernel", 2, kPositive)};
  window.stride = options.has("stride") ? options.for_each_axis("stride", 2, kPositive) : window.size;
  window.padding = options.for_each_axis("padding", 2, {}, 0);
  if (2 * window.padding[0] > window.size[0] || 2 * window.padding[1] > window.size[1]) {
    options.fail("padding", "'padding' must be at most half of 'kernel'");
  }
  const Value x = with_pixels(net, input, 2);
  return pool(net,
              {.maximum = maximum,
               .window = window,
               .x = x->tensor,
               .y = windowed_output(x, {window}, x->tensor.shape[1]),
               .reserve = net.reserve()},
              x);
}

Value convolve(Network& net, const ConvolutionForm& form, const Options& options, const Value& input) {
  const Value x = net.autocast(with_pixels(net, input, form.window.size.size()));
  const Index in = x->tensor.shape[1];
  const Index out = options.integer("out", kPositive);
  if (in % form.groups != 0 || out % form.groups != 0) {
    throw InputError("{} groups must divide both the {} channels of {} and the {} output channels",
                     form.groups, in, sample_shape_text(x), out);
  }
  const Shape filter = form.weight_shape(in, out);
  const Index fan_in = element_count(filter) / filter[0];
  const double bound = weight_bound(options, fan_in);
  const Value weight = net.autocast(net.parameter("weight", filter, -bound, bound, x->tensor.layout));
  const Value bias = net.autocast(optional_bias(net, options, out, fan_in));
  const Tensor y = windowed_output(x, form, out);
  const Math math = cudnn_math(net.precision());
  net.emit(form.op(Direction::forward, x->tensor, weight->tensor, y, math));
  if (bias) net.emit(AddBias{bias->tensor, by_channel(y), by_channel(y)});
  return net.record(y, {x, weight, bias}, [&net, form, math, x, weight, bias](const Tensor& dy) {
    net.contribute(x, [&](const Tensor& dx) {
      net.emit(form.op(Direction::backward_data, dx, weight->tensor, dy, math));
    });
    net.contribute(weight, [&](const Tensor& dw) {
      net.emit(form.op(Direction::backward_weights, x->tensor, dw, dy, math));
    });
    net.contribute(bias, [&](const Tensor& db) { net.emit(ChannelSum{by_channel(dy), db}); });
  });
}

}  // namespace

Value convolution(Network& net, ConvolutionKind kind, const Options& options, const Value& input) {
  const ConvolutionForm form{
      .window = {.size = options.for_each_axis("kernel", kind.axes, kPositive),
                 .stride = options.for_each_axis("stride", kind.axes, kPositive, 1),
                 .padding = options.for_each_axis("padding", kind.axes, {}, 0),
                 .dilation = options.for_each_axis("dilation", kind.axes, kPositive, 1)},
      .groups = options.integer("groups", kPositive, 1),
      .transposed = kind.transposed,
      .output_padding = options.for_each_axis("output_padding", kind.axes, {}, 0)};
  if (!std::ranges::equal(form.output_padding, form.window.stride, std::less()))
    options.fail("output_padding", "'output_padding' must be less than 'stride'");
  return convolve(net, form, options, input);
}

// In channels-last the convolution's output already is the sequence.
Value patches(Network& net, const Options& options, const Value& input) {
  const Shape size = options.for_each_axis("size", 2, kPositive);
  const Value image = convolve(net, {.window = {.size = size, .stride = size}}, options, input);
  const Value stored = net.relayout(image, Layout::channels_last);
  const Shape& shape = stored->tensor.shape;
  return net.swap_axes(stored, {.outer = 1, .first = 1, .second = 1, .inner = element_count(shape)},
                       {shape[0], pixel_count(shape), shape[1]});
}

Value batch_norm(Network& net, const Options& options, const Value& input) {
  const Value x = with_any_pixels(net, input);
  const Shape channels{x->tensor.shape[1]};
  if (net.training() && x->tensor.elements() == channels[0]) {
    throw InputError("training needs more than one value in each channel of {}; raise the batch",
                     shape_text(x->tensor.shape));
  }
  const Value weight = net.parameter("weight", channels, 1, 1);
  const Value bias = net.parameter("bias", channels, 0, 0);
  const Tensor y = x->tensor.like();
  const BatchNorm forward{
      .x = x->tensor.as_image(),
      .weight = weight->tensor,
      .bias = bias->tensor,
      .running_mean = net.state().constant(net.layer() + ".running_mean", DType::f32, channels, 0),
      .running_variance = net.state().constant(net.layer() + ".running_var", DType::f32, channels, 1),
      .y = y.as_image(),
      .reserve = net.reserve(),
      .eps = options.real("eps", {0, 1}, 1e-5),
      .momentum = options.real("momentum", {0, 1}, 0.1)};
  net.emit(forward);
  return net.record(y, {x, weight, bias}, [&net, forward, x, weight, bias](const Tensor& dy) {
    net.contribute_all({x, weight, bias}, [&](const Tensors& d) {
      net.emit(BatchNormBackward{
          .forward = forward, .dy = dy.as_image(), .dx = d[0].as_image(), .dweight = d[1], .dbias = d[2]});
    });
  });
}

Value max_pool(Network& net, const Options& options, const Value& input) {
  return window_pool(net, /*maximum=*/true, options, input);
}
Value avg_pool(Network& net, const Options& options, const Value& input) {
  return window_pool(net, /*maximum=*/false, options, input);
}

Value global_avg_pool(Network& net, const Options& /*options*/, const Value& input) {
  const Value x = with_any_pixels(net, input);
  const Tensor image = x->tensor.as_image();
  const Shape& shape = image.shape;
  const Pooling forward{.maximum = false,
                        .window = {.size = {shape[2], shape[3]}},
                        .x = image,
                        .y = Tensor::make(image.type, {shape[0], shape[1], 1, 1}, image.layout),
                        .reserve = net.reserve()};
  return net.reshape(pool(net, forward, x), {shape[0], shape[1]});
}

}  // namespace ampbench::layers
