#include "harness/training/layers/layers.h"

namespace ampbench::layers {
namespace {

enum class Approximation { none, tanh };
Spellings spellings(Approximation /*tag*/) { return {"approximation", {"none exact", "tanh"}}; }

}  // namespace

Value activation(Network& net, ActivationKind kind, const Value& input) {
  const Tensor y = input->tensor.like();
  net.emit(Activation{kind, input->tensor, y});
  // A ReLU's output tells its slope, and the next layer keeps that anyway, so the input can be freed.
  const Tensor saved = kind == ActivationKind::relu || kind == ActivationKind::relu6 ? y : input->tensor;
  return net.record(y, {input}, [&net, kind, input, saved](const Tensor& dy) {
    net.contribute(input, [&](const Tensor& dx) { net.emit(ActivationBackward{kind, saved, dy, dx}); });
  });
}

Value gelu(Network& net, const Options& options, const Value& input) {
  const bool tanh =
      options.has("approximate") && options.choice<Approximation>("approximate") == Approximation::tanh;
  return activation(net, tanh ? ActivationKind::gelu_tanh : ActivationKind::gelu, input);
}

Value drop(Network& net, double probability, const Value& input) {
  if (probability == 0 || !net.training()) return input;
  const Dropout forward{.x = input->tensor,
                        .y = input->tensor.like(),
                        .step = net.dropout_step(),
                        .key = key_for(net.layer(), net.next_serial()),
                        .probability = static_cast<float>(probability),
                        .active = net.state().dropout_active};
  net.emit(forward);
  return net.record(forward.y, {input}, [&net, forward, input](const Tensor& dy) {
    net.contribute(input, [&](const Tensor& dx) {
      net.emit(Dropout{.x = dy,
                       .y = dx,
                       .step = forward.step,
                       .key = forward.key,
                       .probability = forward.probability,
                       .active = forward.active});
    });
  });
}

Value dropout(Network& net, const Options& options, const Value& input) {
  return drop(net, options.real("p", kFraction), input);
}

// As in PyTorch, FP32 plus 16 bits is FP32. That is what keeps a transformer's residual stream in FP32.
Value add_branches(Network& net, const Value& shortcut, const Value& body) {
  if (shortcut->tensor.type == DType::i32)
    throw InputError("its shortcut would carry tokens; move the embedding out of it");
  if (shortcut->tensor.shape != body->tensor.shape) {
    throw InputError("its body gives {} and its shortcut {}; give it a `shortcut` that matches",
                     sample_shape_text(body), sample_shape_text(shortcut));
  }
  Value wide = net.relayout(shortcut, body->tensor.layout);
  Value other = body;
  if (other->tensor.type == DType::f32) std::swap(wide, other);
  const Tensor y = wide->tensor.like();
  net.emit(Add{wide->tensor, other->tensor, y});
  return net.record(y, {wide, other}, [&net, wide, other](const Tensor& dy) {
    net.accumulate(wide, dy);
    if (other->tensor.type == dy.type) return net.accumulate(other, dy);
    net.contribute(other, [&](const Tensor& narrow) { net.emit(Cast{dy, narrow}); });
  });
}

}  // namespace ampbench::layers
