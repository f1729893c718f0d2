#include "harness/training/layers/losses.h"

#include "harness/training/layers/layers.h"

namespace ampbench::layers {
namespace {

// Sums the terms; backward(slot) writes the gradient of `x`.
Loss finish_loss(Network& net, Loss loss, const Value& x,
                 const std::function<void(const Tensor&)>& backward) {
  const Tensor total = Tensor::make(DType::f32, {1});
  net.emit(WeightedSum{loss.terms, total, static_cast<float>(loss.weight)});
  loss.value = net.record(total, {x}, [&net, x, backward](const Tensor&) { net.contribute(x, backward); });
  return loss;
}

Loss squared_error(Network& net, const Value& output, const Tensor& scale) {
  const Value x = net.cast(output, DType::f32);
  const Tensor rows = x->tensor.rows();
  const Loss loss{.target = x->tensor.like(),
                  .terms = Tensor::make(DType::f32, {rows.shape[0]}),
                  .weight = 1 / static_cast<double>(rows.elements())};
  net.emit(SquaredError{rows, loss.target.rows(), loss.terms});
  return finish_loss(net, loss, x, [&net, rows, loss, scale](const Tensor& dx) {
    net.emit(SquaredErrorBackward{.x = rows,
                                  .target = loss.target.rows(),
                                  .scale = scale,
                                  .dx = dx.rows(),
                                  .weight = static_cast<float>(loss.weight)});
  });
}

Loss cross_entropy(Network& net, const Value& output, const Tensor& scale) {
  const Value x = as_rows(net, output);
  const Tensor rows = x->tensor.rows();
  // One label for each row, stored in the rows' order.
  Shape label_shape = x->tensor.shape;
  label_shape.back() = 1;
  const Loss loss{.target = Tensor::make(DType::i32, label_shape, x->tensor.layout),
                  .terms = Tensor::make(DType::f32, {rows.shape[0]}),
                  .weight = 1 / static_cast<double>(rows.shape[0]),
                  .classes = rows.shape[1]};
  const CrossEntropy forward{.logits = rows,
                             .labels = loss.target.view({rows.shape[0]}),
                             .log_sums = loss.terms.like(),
                             .terms = loss.terms};
  net.emit(forward);
  return finish_loss(net, loss, x, [&net, forward, loss, scale](const Tensor& dx) {
    net.emit(CrossEntropyBackward{
        .forward = forward, .scale = scale, .dlogits = dx.rows(), .weight = static_cast<float>(loss.weight)});
  });
}

Loss ctc(Network& net, const Value& output, const Tensor& scale) {
  expect_axes(output, {"steps", "classes"});
  const Shape shape = output->tensor.shape;
  if (shape[2] < 2)
    throw InputError("it needs a blank and at least one other class, and is given {}",
                     sample_shape_text(output));
  const Value x = net.cast(net.relayout(output, Layout::time_major), DType::f32);
  const Index length = std::max<Index>(1, shape[1] / 4);
  const Loss loss{.target = Tensor::make(DType::i32, {shape[0], length}),
                  .terms = Tensor::make(DType::f32, {shape[0]}),
                  .weight = 1 / static_cast<double>(shape[0] * length),
                  .classes = shape[2]};
  const Tensor gradients = x->tensor.like();
  net.emit(Ctc{.logits = x->tensor, .labels = loss.target, .terms = loss.terms, .gradients = gradients});
  return finish_loss(net, loss, x, [&net, gradients, loss, scale](const Tensor& dx) {
    net.emit(
        ScaleGradient{.in = gradients, .scale = scale, .out = dx, .weight = static_cast<float>(loss.weight)});
  });
}

}  // namespace

Loss apply_loss(Network& net, LossKind kind, const Value& output, const Tensor& scale) {
  net.begin_layer("loss");
  if (kind == LossKind::mse) return squared_error(net, output, scale);
  return kind == LossKind::ctc ? ctc(net, output, scale) : cross_entropy(net, output, scale);
}

}  // namespace ampbench::layers
