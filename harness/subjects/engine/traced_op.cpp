#include "harness/subjects/engine/traced_op.h"

#include <fmt/ranges.h>

namespace ampbench {
namespace {

// As [m, k] by [k, n], whichever way the second is stored.
std::string matmul_name(const LinearShape& shape, Direction direction) {
  const auto [k, n] =
      direction == Direction::forward ? std::pair(shape.in, shape.out) : std::pair(shape.out, shape.in);
  return fmt::format("matmul {}{}x{} by {}x{}", shape.batch > 1 ? fmt::format("{}x", shape.batch) : "",
                     shape.rows, k, k, n);
}

std::string convolution_name(const ConvolutionShape& shape, Direction direction) {
  const auto unless = [](const char* what, const Shape& values, Index usual) {
    if (values != Shape(values.size(), values[0])) return fmt::format(" {}{}", what, fmt::join(values, "x"));
    return values[0] == usual ? std::string() : fmt::format(" {}{}", what, values[0]);
  };
  constexpr std::array kDirections{"conv", "dgrad", "wgrad"};
  const ConvolutionForm& form = shape.form;
  return fmt::format("{}{} {} by {}", form.transposed ? "transposed " : "",
                     kDirections.at(static_cast<std::size_t>(direction)), fmt::join(shape.input, "x"),
                     fmt::join(form.weight_shape(shape.input[1], shape.out_channels), "x")) +
         unless("s", form.window.stride, 1) + unless("p", form.window.padding, 0) +
         unless("d", form.window.dilation, 1) + unless("op", form.output_padding, 0) +
         (form.transposed ? unless("g", {form.groups}, 1) : "");
}

std::string attention_name(const AttentionShape& shape, Direction direction) {
  const AttentionForm& form = shape.form;
  std::string name = fmt::format("{}attention{} {}x{}x{}x{}", form.causal ? "causal " : "",
                                 direction == Direction::forward ? "" : " grad", shape.batch, form.heads,
                                 shape.steps, shape.head_size);
  if (form.kv_heads != form.heads) name += fmt::format(" kv{}", form.kv_heads);
  return shape.memory_steps > 0 ? name + fmt::format(" on {} keys", shape.memory_steps) : name;
}

}  // namespace

std::string TracedOp::name() const {
  if (matmul) return matmul_name(*matmul, direction);
  return convolution ? convolution_name(*convolution, direction)
                     : attention_name(attention.value(), direction);
}

OpList TracedOp::ops(const StepSettings& settings) const {
  if (matmul) return linear_ops(*matmul, direction, settings.precision);
  if (convolution) return convolution_ops(*convolution, direction, settings);
  return attention_ops(attention.value(), direction == Direction::forward ? Phase::forward : Phase::backward,
                       settings);
}

}  // namespace ampbench
