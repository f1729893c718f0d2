#include "harness/backend/cost.h"

namespace ampbench {

Cost cost_of(const Op& op) {
  Cost cost{std::visit([](const auto& typed) { return typed.flops(); }, op)};
  Operands operands = operands_of(op);
  // A lookup touches only the rows that it returns.
  if (const auto* lookup = std::get_if<Embedding>(&op)) operands = {{lookup->y, lookup->tokens}, {lookup->y}};
  if (const auto* lookup = std::get_if<EmbeddingBackward>(&op))
    operands = {{lookup->dy, lookup->dy, lookup->tokens}, {lookup->dy}};
  // A crop reads only what it keeps.
  if (const auto* copy = std::get_if<CopyColumns>(&op);
      copy != nullptr && copy->in.bytes() > copy->out.bytes())
    operands.inputs = {copy->out};
  for (const Tensor& tensor : operands.inputs + operands.outputs)
    cost.bytes += static_cast<double>(tensor.bytes());
  return cost;
}

Precision arithmetic_of(const Op& op) {
  if (std::holds_alternative<ScaledGemm>(op)) return Precision::fp8;
  switch (operands_of(op).outputs[0].type) {
    case DType::f16:
      return Precision::fp16;
    case DType::bf16:
      return Precision::bf16;
    case DType::f32:
    case DType::i32:
    case DType::u8:
    case DType::e4m3:
    case DType::e5m2:
      break;
  }
  const Math math = std::visit(
      [](const auto& typed) {
        if constexpr (requires { typed.math; }) return typed.math;
        if constexpr (requires { typed.forward.math; }) return typed.forward.math;
        return Math::strict;
      },
      op);
  return math == Math::tf32 ? Precision::tf32 : Precision::fp32;
}

}  // namespace ampbench
