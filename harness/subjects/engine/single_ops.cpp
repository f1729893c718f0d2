#include "harness/subjects/engine/single_ops.h"

#include "harness/training/layers/fp8_linear.h"
#include "harness/training/layers/layers.h"

namespace ampbench {
namespace {

struct LinearTensors {
  Tensor x, weight, y;
};

LinearTensors linear_tensors(const LinearShape& shape, DType type, DType weight_type) {
  const auto matrix = [&](DType of, Index rows, Index columns) {
    return Tensor::make(of, shape.batch > 1 ? Shape{shape.batch, rows, columns} : Shape{rows, columns});
  };
  return {matrix(type, shape.rows, shape.in), matrix(weight_type, shape.out, shape.in),
          matrix(type, shape.rows, shape.out)};
}

OpList fp8_linear_ops(const LinearShape& shape, Direction direction) {
  const auto [x, weight, y] = linear_tensors(shape, DType::bf16, DType::f32);
  OpList ops{.wanted_flops =
                 2.0 * static_cast<double>(shape.rows * shape.in) * static_cast<double>(shape.out)};
  const auto copies = [&](const Tensor& matrix, DType type) {
    return layers::quantize(ops.before, matrix, type, {});
  };
  if (direction == Direction::forward) {
    layers::fp8_output(ops.timed, copies(x, DType::e4m3), copies(weight, DType::e4m3), {}, y);
  } else if (direction == Direction::backward_data) {
    layers::fp8_input_gradient(ops.timed, copies(y, DType::e5m2), copies(weight, DType::e4m3), x);
  } else {
    layers::fp8_weight_gradient(ops.timed, copies(y, DType::e5m2), copies(x, DType::e4m3), weight);
  }
  return ops;
}

}  // namespace

OpList linear_ops(const LinearShape& shape, Direction direction, Precision precision) {
  if (precision == Precision::fp8 && shape.batch == 1) return fp8_linear_ops(shape, direction);
  const auto [x, weight, y] = linear_tensors(shape, autocast_type(precision), autocast_type(precision));
  const Math math = matmul_math(precision);
  if (direction == Direction::forward)
    return {{Gemm{.a = x, .b = weight, .c = y, .transpose_b = true, .math = math}}};
  if (direction == Direction::backward_data) return {{Gemm{.a = y, .b = weight, .c = x, .math = math}}};
  return {{Gemm{.a = y, .b = x, .c = weight, .transpose_a = true, .math = math}}};
}

std::vector<Op> linear_scaling_ops(const LinearShape& shape, Direction direction) {
  const auto [x, weight, y] = linear_tensors(shape, DType::bf16, DType::f32);
  std::vector<Op> ops;
  if (direction == Direction::forward) {
    layers::quantize(ops, x, DType::e4m3, {});
    layers::quantize(ops, weight, DType::e4m3, {});
  }
  if (direction == Direction::backward_data) layers::quantize(ops, y, DType::e5m2, {});
  return ops;
}

OpList convolution_ops(const ConvolutionShape& shape, Direction direction, const StepSettings& settings) {
  const auto tensor = [&](const Shape& extents) {
    return Tensor::make(autocast_type(settings.precision), extents, settings.layout);
  };
  const ConvolutionForm& form = shape.form;
  return {.timed = {form.op(
              direction, tensor(shape.input), tensor(form.weight_shape(shape.input[1], shape.out_channels)),
              tensor(form.output_shape(shape.input, shape.out_channels)), cudnn_math(settings.precision))},
          .search = settings.autotune == Switch::on};
}

OpList attention_ops(const AttentionShape& shape, Phase phase, const StepSettings& settings) {
  ModelState state;
  Network net(settings, state);
  net.begin_layer("attention");
  const auto sequence = [&](Index steps, Index heads) {
    const Shape extents{shape.batch, steps, element_count({heads, shape.head_size})};
    return std::make_shared<Node>(
        Node{.tensor = Tensor::make(autocast_type(settings.precision), extents), .needs_gradient = true});
  };
  const AttentionForm& form = shape.form;
  const bool cross = shape.memory_steps > 0;
  const Value output =
      layers::attend(net, form, sequence(shape.steps, cross ? form.heads : form.heads + 2 * form.kv_heads),
                     cross ? sequence(shape.memory_steps, 2 * form.kv_heads) : nullptr);
  const std::vector<Op> forward = net.take_forward()[0].ops;
  if (phase != Phase::backward) return {.timed = forward};
  output->gradient = output->tensor.like();
  return {.timed = net.take_backward(nullptr)[0].ops, .before = forward};
}

}  // namespace ampbench
