// The shapes of matmuls, convolutions, attention and RNNs, from their arguments.
#include <algorithm>
#include <cmath>

#include "harness/catalogue/steps/call.h"

namespace ampbench::forecast {
namespace {

double extent_of(const Argument& tensor, std::size_t axis) { return static_cast<double>(tensor.shape[axis]); }

double value_or(const Argument& argument, double otherwise, std::size_t place = 0) {
  return argument.values.empty()
             ? otherwise
             : static_cast<double>(argument.values[std::min(place, argument.values.size() - 1)]);
}

Work work_for(const Call& call, const Kernel& kernel, Number type) {
  return {.name = call.name, .kernel = kernel, .type = type, .phase = call.phase, .count = call.count};
}

bool is_among(const std::string& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

std::vector<Work> matmul_work(const Call& call, std::size_t first, Precision precision) {
  const Argument& a = call.input(first);
  const Argument& b = call.input(first + 1);
  if (a.shape.size() < 2 || a.shape.size() > 3 || b.shape.empty() || a.elements() <= 0 || b.elements() <= 0)
    return {};
  Matmul op{.batch = a.shape.size() == 3 ? extent_of(a, 0) : 1,
            .m = extent_of(a, a.shape.size() - 2),
            .n = b.shape.size() == 1 ? 1 : extent_of(b, b.shape.size() - 1),
            .k = extent_of(a, a.shape.size() - 1)};
  // With no strides, as in a trace: a weight's gradient has the batch's rows as k, and they never lie along
  // memory.
  const bool is_weight_gradient =
      a.strides.empty() && call.phase == Phase::backward && op.batch == 1 && op.k > std::max(op.m, op.n);
  op.misaligned = first_misaligned(
      {is_weight_gradient ? op.m : extent_of(a, a.innermost_axis()), extent_of(b, b.innermost_axis()), op.n},
      a.number());
  return {work_for(call, op, matmul_number(a.number(), precision, op))};
}

// `window` is the place of the stride, which padding, dilation and the flag for a transposed one follow.
double output_pixels(const Call& call, const Argument& x, const Argument& w, std::size_t window) {
  double pixels = 1;
  for (std::size_t axis = 2; axis < x.shape.size(); ++axis) {
    const double stride = std::max(1.0, value_or(call.input(window), 1, axis - 2));
    const double padding =
        value_or(call.input(window + 1), std::floor((extent_of(w, axis) - 1) / 2), axis - 2);
    const double span = value_or(call.input(window + 2), 1, axis - 2) * (extent_of(w, axis) - 1) + 1;
    const bool transposed = value_or(call.input(window + 3), 0) != 0;
    pixels *= std::max(1.0, transposed ? (extent_of(x, axis) - 1) * stride - 2 * padding + span
                                       : std::floor((extent_of(x, axis) + 2 * padding - span) / stride) + 1);
  }
  return pixels;
}

// cuDNN has no bias, so PyTorch adds it, and sums its gradient, in kernels of its own.
Work bias_work(const Call& call, const Argument& x, double outputs, bool backward) {
  const double bytes = outputs * bytes_of(x.number());
  return work_for(
      call, Stream{backward ? Family::reduction : Family::strided, backward ? bytes : 2 * bytes, outputs},
      x.number());
}

std::vector<Work> convolution_work(const Call& call, bool backward, Precision precision) {
  const Argument& x = call.input(backward ? 1 : 0);
  const Argument& w = call.input(backward ? 2 : 1);
  if (x.shape.size() < 3 || x.shape.size() != w.shape.size() || x.elements() <= 0 || w.elements() <= 0)
    return {};
  const std::size_t window = backward ? 4 : 3;
  const bool transposed = value_or(call.input(window + 3), 0) != 0;
  const Argument& y =
      backward ? call.input(0) : (call.outputs.empty() ? call.input(call.inputs.size()) : call.outputs[0]);
  Conv op{.batch = extent_of(x, 0),
          .in_channels = extent_of(x, 1),
          .groups = std::max(
              1.0, transposed ? value_or(call.input(window + 5), 1) : extent_of(x, 1) / extent_of(w, 1)),
          .in_pixels = x.elements() / extent_of(x, 0) / extent_of(x, 1),
          .taps = w.elements() / extent_of(w, 0) / extent_of(w, 1),
          .dimensions = static_cast<int>(x.shape.size()) - 2,
          .channels_last = x.is_channels_last() || w.is_channels_last() || y.is_channels_last()};
  op.out_channels = transposed ? extent_of(w, 1) * op.groups : extent_of(w, 0);
  op.out_pixels =
      y.elements() > 0 ? y.elements() / op.batch / op.out_channels : output_pixels(call, x, w, window);
  const double outputs = op.batch * op.out_channels * op.out_pixels;
  if (transposed) {  // It is the gradient of the convolution that goes the other way.
    std::swap(op.in_channels, op.out_channels);
    std::swap(op.in_pixels, op.out_pixels);
  }
  std::vector<Work> work;
  const auto add = [&](Direction direction) {
    op.direction = direction;
    work.push_back(work_for(call, op, cudnn_number(x.number(), precision)));
  };
  const Argument& wanted = call.input(10);
  if (!backward) add(transposed ? Direction::backward_data : Direction::forward);
  // An image needs no gradient, which only the recorded mask can say for sure.
  if (backward && value_or(wanted, extent_of(x, 1) > 4 ? 1 : 0) != 0)
    add(transposed ? Direction::forward : Direction::backward_data);
  if (backward && value_or(wanted, 1, 1) != 0) add(Direction::backward_weights);
  if (backward ? value_or(wanted, 0, 2) != 0 : call.input(2).elements() > 1)
    work.push_back(bias_work(call, x, outputs, backward));
  if (op.channels_last && x.strides.size() > 1 && x.strides[1] != 1 && extent_of(x, 1) > 1 &&
      op.in_pixels > 1)
    work.push_back(work_for(call, Stream{Family::transpose, 2 * x.bytes(), x.elements()}, x.number()));
  return work;
}

// Where each of PyTorch's forms has its query and its flag for a causal mask.
std::pair<std::size_t, std::size_t> attention_places(const std::string& name, bool backward) {
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (name.starts_with("scaled_dot")) return {0, 5};
  if (has("for_cpu")) return backward ? std::pair{1U, 7U} : std::pair{0U, 4U};
  if (has("flash")) return backward ? std::pair{1U, 11U} : std::pair{0U, 4U};
  if (has("efficient")) return backward ? std::pair{1U, 11U} : std::pair{0U, 6U};
  return backward ? std::pair{1U, 14U} : std::pair{0U, 6U};
}

std::vector<Work> attention_work(const Call& call, bool backward) {
  const auto [first, causal] = attention_places(call.name, backward);
  const Argument& query = call.input(first);
  const Argument& key = call.input(first + 1);
  if (query.shape.size() < 2 || key.shape.size() < 2 || query.elements() <= 0) return {};
  FusedAttention op{
      .queries = extent_of(query, query.shape.size() - 2),
      .keys = extent_of(key, key.shape.size() - 2),
      .head_size = extent_of(query, query.shape.size() - 1),
      .causal = value_or(call.input(causal), 0) != 0,
      .masked = call.name.find("flash") == std::string::npos && call.input(first + 3).elements() > 1,
      .backward = backward};
  op.heads = query.elements() / op.queries / op.head_size;
  return {work_for(call, op, query.number())};
}

std::vector<Work> rnn_work(const Call& call, bool backward, Precision precision) {
  const Argument& x = call.input(0);
  const Argument& state = call.input(4);  // [layers * directions, batch, hidden]
  if (x.shape.size() < 2 || state.shape.size() != 3 || x.elements() <= 0 || state.elements() <= 0) return {};
  // cuDNN's own backward has four gradients and outputs before its settings.
  const std::size_t mode_place = call.inputs.size() > 20 ? 10 : 6;
  const double mode = value_or(call.input(mode_place), call.input(5).elements() > 1 ? 2 : 3);
  const double directions = 1 + value_or(call.input(mode_place + 7), 0);
  Recurrence op{.batch = extent_of(state, 1),
                .inputs = extent_of(x, x.shape.size() - 1),
                .hidden = extent_of(state, 2),
                .gates = mode == 2 ? 4.0 : (mode == 3 ? 3.0 : 1.0),
                .backward = backward};
  op.steps = x.elements() / op.inputs / op.batch;
  std::vector<Work> work{work_for(call, op, cudnn_number(x.number(), precision))};
  work[0].count *= directions;
  if (extent_of(state, 0) > directions) {
    op.inputs = directions * op.hidden;
    work.push_back(work_for(call, op, work[0].type));
    work[1].count *= extent_of(state, 0) - directions;
  }
  return work;
}

}  // namespace

std::vector<Work> heavy_work(const Call& call, Precision precision) {
  const std::string& name = call.name;
  const bool backward = name.find("backward") != std::string::npos;
  if (is_among(name, {"mm", "bmm", "mv", "_scaled_mm"})) return matmul_work(call, 0, precision);
  if (is_among(name, {"addmm", "addmm_", "baddbmm", "baddbmm_", "addbmm", "addmv", "_addmm_activation"}))
    return matmul_work(call, 1, precision);
  if (is_among(name, {"convolution", "_convolution", "convolution_backward"}))
    return convolution_work(call, backward, precision);
  if (name.find("scaled_dot_product") != std::string::npos) return attention_work(call, backward);
  if (name.starts_with("_cudnn_rnn")) return rnn_work(call, backward, precision);
  return {};
}

}  // namespace ampbench::forecast
