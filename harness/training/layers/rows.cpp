// Layers that work along the last axis.
#include "harness/training/layers/fp8_linear.h"
#include "harness/training/layers/layers.h"

namespace ampbench::layers {
namespace {

Value linear_weight(Network& net, const Options& options, const Shape& shape) {
  const double bound = weight_bound(options, shape[1]);
  if (!options.has("tie")) return net.parameter("weight", shape, -bound, bound);
  const std::string name = options.text("tie");
  Value tied = net.find_parameter(name + ".weight");
  if (!tied)
    options.fail(
        "tie", fmt::format("no earlier layer named '{}' has a weight; give the embedding name = \"{}\"", name,
                           name));
  if (tied->tensor.shape != shape) {
    throw InputError("it needs a weight of {}, and the weight of '{}' is {}", shape_text(shape), name,
                     shape_text(tied->tensor.shape));
  }
  return tied;
}

void contribute_bias_gradient(Network& net, const Value& bias, const Tensor& dy) {
  const Index width = dy.shape.back();
  net.contribute(bias, [&](const Tensor& db) {
    net.emit(ChannelSum{dy.view({dy.elements() / width, width, 1}), db});
  });
}

// The weight goes from FP32 straight to FP8, and its gradient comes out in FP32, so neither needs a cast.
// Backward keeps only the FP8 copies, at a byte an element.
Value linear_in_fp8(Network& net, const Value& x, const Value& weight, const Value& bias, const Tensor& y) {
  const Fp8Copies x8 =
      quantize(net.ops(), x->tensor.rows(), DType::e4m3, {.transposed = weight->needs_gradient});
  const Fp8Copies weight8 =
      quantize(net.ops(), weight->tensor, DType::e4m3, {.transposed = x->needs_gradient});
  fp8_output(net.ops(), x8, weight8, bias ? bias->tensor : Tensor{}, y.rows());
  return net.record(y, {x, weight, bias}, [&net, x, weight, bias, x8, weight8](const Tensor& dy) {
    const Fp8Copies dy8 = quantize(net.ops(), dy.rows(), DType::e5m2, {.plain = x->needs_gradient});
    net.contribute(x, [&](const Tensor& dx) { fp8_input_gradient(net.ops(), dy8, weight8, dx.rows()); });
    net.contribute(weight, [&](const Tensor& dw) { fp8_weight_gradient(net.ops(), dy8, x8, dw); });
    contribute_bias_gradient(net, bias, dy);
  });
}

}  // namespace

Value layer_norm(Network& net, const Options& options, const Value& input) {
  const Value x = net.cast(as_rows(net, input), DType::f32);
  const Tensor rows = x->tensor.rows();
  const Value weight = net.parameter("weight", {rows.shape[1]}, 1, 1);
  const Value bias = net.parameter("bias", {rows.shape[1]}, 0, 0);
  const Tensor y = x->tensor.like();
  const LayerNorm forward{.x = rows,
                          .weight = weight->tensor,
                          .bias = bias->tensor,
                          .y = y.rows(),
                          .statistics = Tensor::make(DType::f32, {rows.shape[0], 2}),
                          .eps = static_cast<float>(options.real("eps", {0, 1}, 1e-5))};
  net.emit(forward);
  return net.record(y, {x, weight, bias}, [&net, forward, x, weight, bias](const Tensor& dy) {
    net.contribute_all({x, weight, bias}, [&](const Tensors& d) {
      net.emit(LayerNormBackward{
          .forward = forward, .dy = dy.rows(), .dx = d[0].rows(), .dweight = d[1], .dbias = d[2]});
    });
  });
}

// In FP32, as Hugging Face's Llama computes it.
Value rms_norm(Network& net, const Options& options, const Value& input) {
  const Value x = net.cast(as_rows(net, input), DType::f32);
  const Tensor rows = x->tensor.rows();
  const Value weight = net.parameter("weight", {rows.shape[1]}, 1, 1);
  const Tensor y = x->tensor.like();
  const RmsNorm forward{.x = rows,
                        .weight = weight->tensor,
                        .y = y.rows(),
                        .inverses = Tensor::make(DType::f32, {rows.shape[0]}),
                        .eps = static_cast<float>(options.real("eps", {0, 1}, 1e-6))};
  net.emit(forward);
  return net.record(y, {x, weight}, [&net, forward, x, weight](const Tensor& dy) {
    net.contribute_all({x, weight}, [&](const Tensors& d) {
      net.emit(RmsNormBackward{.forward = forward, .dy = dy.rows(), .dx = d[0].rows(), .dweight = d[1]});
    });
  });
}

Value swiglu(Network& net, const Options& /*options*/, const Value& input) {
  Shape shape = input->tensor.shape;
  if (shape.back() % 2 != 0)
    throw InputError("it takes a gate and a value side by side, [..., 2 x width], and is given {}",
                     sample_shape_text(input));
  shape.back() /= 2;
  const Value x = as_rows(net, input);
  const Tensor y = Tensor::make(x->tensor.type, shape, x->tensor.layout);
  net.emit(SwiGlu{x->tensor.rows(), y.rows()});
  return net.record(y, {x}, [&net, x](const Tensor& dy) {
    net.contribute(x, [&](const Tensor& dx) {
      net.emit(SwiGluBackward{x->tensor.rows(), dy.rows(), dx.rows()});
    });
  });
}

Value linear(Network& net, const Options& options, const Value& input) {
  const Index in = input->tensor.shape.back();
  const Index out = options.integer("out", kPositive);
  const bool in_fp8 = net.precision() == Precision::fp8;
  const Value x = as_rows(net, net.autocast(input));
  const Value master = linear_weight(net, options, {out, in});
  const Value weight = in_fp8 ? master : net.autocast(master);
  const Value bias = net.autocast(optional_bias(net, options, out, in));
  const Math math = matmul_math(net.precision());
  Shape shape = x->tensor.shape;
  shape.back() = out;
  const Tensor y = Tensor::make(x->tensor.type, shape, x->tensor.layout);
  if (in_fp8) return linear_in_fp8(net, x, weight, bias, y);
  net.emit(Gemm{.a = x->tensor.rows(),
                .b = weight->tensor,
                .c = y.rows(),
                .transpose_b = true,
                .math = math,
                .bias = bias ? bias->tensor : Tensor{}});
  return net.record(y, {x, weight, bias}, [&net, x, weight, bias, math](const Tensor& dy) {
    net.contribute(x, [&](const Tensor& dx) {
      net.emit(Gemm{.a = dy.rows(), .b = weight->tensor, .c = dx.rows(), .math = math});
    });
    net.contribute(weight, [&](const Tensor& dw) {
      net.emit(Gemm{.a = dy.rows(), .b = x->tensor.rows(), .c = dw, .transpose_a = true, .math = math});
    });
    contribute_bias_gradient(net, bias, dy);
  });
}

}  // namespace ampbench::layers
