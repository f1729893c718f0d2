#include "harness/backend/op.h"

#include <fmt/ranges.h>

namespace ampbench {
namespace {

std::string type_text(DType type, Math math) {
  return type == DType::f32 && math == Math::tf32 ? "tf32" : name_of(type);
}

std::string details(const Gemm& op) {
  return fmt::format("{} {}{} {}x{}x{}{}{}", type_text(op.a.type, op.math), op.transpose_a ? 'T' : 'N',
                     op.transpose_b ? 'T' : 'N', op.m(), op.n(), op.k(),
                     op.batch() > 1 ? fmt::format(" batch {}", op.batch()) : "", op.bias ? " +bias" : "");
}

std::string details(const ScaledGemm& op) {
  return fmt::format("{} by {} to {} {}x{}x{}{}{}", name_of(op.a.type), name_of(op.b.type),
                     name_of(op.c.type), op.m(), op.n(), op.k(), op.bias ? " +bias" : "",
                     op.fast_accumulation ? " fast" : "");
}

std::string window_text(const Window& window) {
  const auto part = [](const char* name, const Shape& values, Index usual) {
    if (values != Shape(values.size(), values[0])) return fmt::format(" {} {}", name, fmt::join(values, "x"));
    return values[0] == usual ? std::string() : fmt::format(" {} {}", name, values[0]);
  };
  return fmt::format("{}", fmt::join(window.size, "x")) + part("stride", window.stride, 1) +
         part("pad", window.padding, 0) + part("dilation", window.dilation, 1);
}

std::string tensor_text(const Tensor& tensor, Math math = Math::strict) {
  return type_text(tensor.type, math) + (tensor.layout == Layout::channels_last ? " nhwc " : " ") +
         shape_text(tensor.shape);
}

std::string details(const Convolution& op) {
  return fmt::format("{} {} to {}, {}{}", name_of(op.direction), tensor_text(op.x, op.math), op.y.shape[1],
                     window_text(op.window), op.groups > 1 ? fmt::format(" groups {}", op.groups) : "");
}

std::string details(const Pooling& op) {
  return fmt::format("{} {} {}", op.maximum ? "max" : "average", tensor_text(op.x), window_text(op.window));
}

std::string details(const Rnn& op) {
  return fmt::format("{} {} to {} x {}", op.cell == Cell::gru ? "gru" : "lstm", tensor_text(op.x, op.math),
                     op.directions, op.hidden);
}

std::string details(const FusedAttention& op) {
  std::string text = fmt::format("{} in {} heads", tensor_text(op.y), op.form.heads);
  if (op.form.kv_heads != op.form.heads) text += fmt::format(", {} for keys", op.form.kv_heads);
  if (op.memory) text += fmt::format(", across {} steps", op.key_steps());
  return text + (op.form.causal ? "" : ", not causal") + (op.reserve ? "" : ", inference");
}

template <class Other>
std::string details(const Other& op) {
  if constexpr (requires { op.forward; }) return details(op.forward);
  const Operands operands = op.operands();
  return tensor_text(operands.inputs.empty() ? operands.outputs.at(0) : operands.inputs[0]);
}

}  // namespace

std::string op_name(const Op& op) {
  return std::visit([](const auto& typed) { return std::string(typed.kName); }, op);
}

Operands operands_of(const Op& op) {
  Operands operands = std::visit([](const auto& typed) { return typed.operands(); }, op);
  const auto absent = [](const Tensor& tensor) { return !tensor; };
  std::erase_if(operands.inputs, absent);
  std::erase_if(operands.outputs, absent);
  return operands;
}

std::string signature(const Op& op) {
  return op_name(op) + " " + std::visit([](const auto& typed) { return details(typed); }, op);
}

}  // namespace ampbench
