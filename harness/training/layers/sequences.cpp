#include <cmath>

#include "harness/training/layers/layers.h"

namespace ampbench::layers {
namespace {

Value recurrent(Network& net, Cell cell, const Options& options, const Value& input) {
  expect_axes(input, {"steps", "features"});
  const Index hidden = options.integer("hidden", {1, 1 << 15});
  const Index directions = options.flag("bidirectional", /*fallback=*/false) ? 2 : 1;
  const double probability = options.real("dropout", kFraction, 0);
  const double bound = 1 / std::sqrt(static_cast<double>(hidden));
  Value x = net.relayout(net.autocast(input), Layout::time_major);
  for (Index layer = 0; layer < options.integer("layers", {1, 64}, 1); ++layer) {
    if (layer > 0) x = drop(net, probability, x);
    const Shape& shape = x->tensor.shape;
    Rnn forward{
        .cell = cell,
        .hidden = hidden,
        .directions = directions,
        .math = cudnn_math(net.precision()),
        .x = x->tensor,

        .y = Tensor::make(x->tensor.type, {shape[0], shape[1], directions * hidden}, Layout::time_major),
        .reserve = net.reserve()};
    const Value weights = net.autocast(
        net.parameter(fmt::format("weights_l{}", layer), {forward.weight_count()}, -bound, bound));
    forward.weights = weights->tensor;
    net.emit(forward);
    x = net.record(forward.y, {x, weights}, [&net, forward, x, weights](const Tensor& dy) {
      net.contribute_all({x, weights}, [&](const Tensors& d) {
        net.emit(RnnBackward{.forward = forward, .dy = dy, .dx = d[0], .dweights = d[1]});
      });
    });
  }
  return x;
}

Tensor by_sample(const Tensor& tensor) {
  return tensor.view({tensor.shape[0], tensor.elements() / tensor.shape[0]});
}

}  // namespace

Value gru(Network& net, const Options& options, const Value& input) {
  return recurrent(net, Cell::gru, options, input);
}
Value lstm(Network& net, const Options& options, const Value& input) {
  return recurrent(net, Cell::lstm, options, input);
}

Value embedding(Network& net, const Options& options, const Value& input) {
  expect_axes(input, {"steps"});
  const Index vocab = options.integer("vocab", kPositive);
  const Index out = options.integer("out", kPositive);
  const double bound = options.real("init", {}, 0.1);
  const Tensor tokens = net.take_input_as_tokens(input, vocab);
  const Value table = net.parameter("weight", {vocab, out}, -bound, bound);
  const Tensor y = Tensor::make(DType::f32, {tokens.shape[0], tokens.shape[1], out});
  net.emit(Embedding{tokens, table->tensor, y});
  return net.record(y, {table}, [&net, tokens, table](const Tensor& dy) {
    net.contribute(table, [&](const Tensor& dtable) {
      net.emit(Zero{dtable});
      net.emit(EmbeddingBackward{tokens, dy, dtable});
    });
  });
}

Value position_embedding(Network& net, const Options& options, const Value& input) {
  expect_axes(input, {"steps", "features"});
  const Shape shape = input->tensor.shape;
  const Shape table_shape{options.integer("positions", kPositive), shape[2]};
  if (shape[1] > table_shape[0]) {
    throw InputError("its table is {} and it is given {}; raise `positions`", shape_text(table_shape),
                     sample_shape_text(input));
  }
  const double bound = options.real("init", {}, 0.1);
  const Value table = net.parameter("weight", table_shape, -bound, bound);
  const Value x = net.relayout(net.cast(input, DType::f32), Layout::contiguous);
  // The rows in use are one long bias on each sample.
  const Shape samples{shape[0], shape[1] * shape[2], 1};
  const Tensor y = x->tensor.like();
  net.emit(AddBias{table->tensor.view({samples[1]}), x->tensor.view(samples), y.view(samples)});
  return net.record(y, {x, table}, [&net, x, table, samples](const Tensor& dy) {
    net.accumulate(x, dy);
    net.contribute(table, [&](const Tensor& dtable) {
      net.emit(Zero{dtable});
      net.emit(ChannelSum{dy.view(samples), dtable.view({samples[1]})});
    });
  });
}

// In FP32, as torch.cat makes it beside an FP32 parameter.
Value class_token(Network& net, const Options& options, const Value& input) {
  expect_axes(input, {"steps", "features"});
  const Value x = net.relayout(net.cast(input, DType::f32), Layout::contiguous);
  const Shape& shape = x->tensor.shape;
  const Index width = shape[2];
  const double bound = options.real("init", {}, 0.1);
  const Value token = net.parameter("weight", {width}, -bound, bound);
  const Tensor y = Tensor::make(DType::f32, {shape[0], shape[1] + 1, width});
  net.emit(CopyColumns{
      .in = by_sample(x->tensor), .out = by_sample(y), .offset = -width, .prefix = token->tensor});
  return net.record(y, {x, token}, [&net, x, token, width](const Tensor& dy) {
    net.contribute(x, [&](const Tensor& dx) {
      net.emit(CopyColumns{.in = by_sample(dy), .out = by_sample(dx), .offset = width});
    });
    net.contribute(token, [&](const Tensor& dtoken) {
      const Tensor firsts = Tensor::make(DType::f32, {dy.shape[0], width});
      net.emit(CopyColumns{by_sample(dy), firsts});
      net.emit(ChannelSum{firsts.view({dy.shape[0], width, 1}), dtoken});
    });
  });
}

Value first_step(Network& net, const Options& /*options*/, const Value& input) {
  expect_axes(input, {"steps", "features"});
  const Value x = net.relayout(input, Layout::contiguous);
  const Tensor y = Tensor::make(x->tensor.type, {x->tensor.shape[0], x->tensor.shape[2]});
  net.emit(CopyColumns{by_sample(x->tensor), y});
  return net.record(y, {x}, [&net, x](const Tensor& dy) {
    net.contribute(x, [&](const Tensor& dx) { net.emit(CopyColumns{dy, by_sample(dx)}); });
  });
}

}  // namespace ampbench::layers
