#include <cmath>

#include "harness/backend/reference/reference.h"

namespace ampbench::reference {
namespace {

using Position = std::array<Index, 4>;

Position position_in(const Shape& shape, Index index) {
  return {index / shape[3] / shape[2] / shape[1], index / shape[3] / shape[2] % shape[1],
          index / shape[3] % shape[2], index % shape[3]};
}

// -1 outside the tensor.
Index index_in(const Shape& shape, const Position& at) {
  if (at[2] < 0 || at[2] >= shape[2] || at[3] < 0 || at[3] >= shape[3]) return -1;
  return ((at[0] * shape[1] + at[1]) * shape[2] + at[2]) * shape[3] + at[3];
}

// The input element under tap (r, s) of the window at output position `out`.
Index tapped(const Shape& x, const Window& window, const Position& out, Index channel, Index r, Index s) {
  return index_in(x, {out[0], channel, out[2] * window.stride[0] - window.padding[0] + r * window.dilation[0],
                      out[3] * window.stride[1] - window.padding[1] + s * window.dilation[1]});
}

// Each input element's share in one pooled element.
std::vector<std::pair<Index, double>> pooled_shares(const Pooling& op, Array& x, Index index) {
  const Position out = position_in(op.y.shape, index);
  const Index taps = op.window.size[0] * op.window.size[1];
  std::vector<std::pair<Index, double>> shares;
  for (Index tap = 0; tap < taps; ++tap) {
    const Index at =
        tapped(op.x.shape, op.window, out, out[1], tap / op.window.size[1], tap % op.window.size[1]);
    if (at < 0) continue;
    if (!op.maximum) shares.emplace_back(at, 1.0 / static_cast<double>(taps));
    if (op.maximum && (shares.empty() || x[at] > x[shares[0].first])) shares = {{at, 1}};
  }
  return shares;
}

Sum data_gradient_element(const Convolution& op, const std::vector<Source>& inputs, Index index) {
  const Position in = position_in(op.x.shape, index);
  const Shape& w = op.w.shape;
  const Index filters = w[0] / op.groups;
  Sum sum;
  for (Index tap = 0; tap < w[2] * w[3]; ++tap) {
    const Index row = in[2] + op.window.padding[0] - tap / w[3] * op.window.dilation[0];
    const Index column = in[3] + op.window.padding[1] - tap % w[3] * op.window.dilation[1];
    if (row % op.window.stride[0] != 0 || column % op.window.stride[1] != 0) continue;
    for (Index k = in[1] / w[1] * filters; k < (in[1] / w[1] + 1) * filters; ++k) {
      const Index at =
          index_in(op.y.shape, {in[0], k, row / op.window.stride[0], column / op.window.stride[1]});
      if (at >= 0) sum.add(inputs[0](at) * inputs[1]((k * w[1] + in[1] % w[1]) * w[2] * w[3] + tap));
    }
  }
  return sum;
}

}  // namespace

Sum element(const Convolution& op, const std::vector<Source>& inputs, Index index) {
  if (op.direction == Direction::backward_data) return data_gradient_element(op, inputs, index);
  const Shape& w = op.w.shape;
  const Shape& y = op.y.shape;
  const auto x_index = [&](const Position& out, const Position& tap) {
    return tapped(op.x.shape, op.window, out, tap[0] / (w[0] / op.groups) * w[1] + tap[1], tap[2], tap[3]);
  };
  Sum sum;
  if (op.direction == Direction::forward) {
    const Position out = position_in(y, index);
    const Index taps = w[1] * w[2] * w[3];
    for (Index tap = out[1] * taps; tap < (out[1] + 1) * taps; ++tap) {
      if (const Index at = x_index(out, position_in(w, tap)); at >= 0)
        sum.add(inputs[0](at) * inputs[1](tap));
    }
    return sum;
  }
  const Position tap = position_in(w, index);
  const Index channel = tap[0] / (w[0] / op.groups) * w[1] + tap[1];
  for (Position out{0, tap[0], 0, 0}; out[0] < y[0]; ++out[0]) {
    for (out[2] = 0; out[2] < y[2]; ++out[2]) {
      for (out[3] = 0; out[3] < y[3]; ++out[3]) {
        if (const Index at = tapped(op.x.shape, op.window, out, channel, tap[2], tap[3]); at >= 0)
          sum.add(inputs[0](at) * inputs[1](index_in(y, out)));
      }
    }
  }
  return sum;
}

void compute(const Pooling& op, Memory& memory) {
  compute(Zero{op.y}, memory);
  Array& x = memory[op.x];
  Array& y = memory[op.y];
  for (Index i = 0; i < y.size(); ++i) {
    for (const auto& [at, share] : pooled_shares(op, x, i)) y[i] += share * x[at];
  }
}

void compute(const PoolingBackward& op, Memory& memory) {
  compute(Zero{op.dx}, memory);
  Array& dy = memory[op.dy];
  for (Index i = 0; i < dy.size(); ++i) {
    for (const auto& [at, share] : pooled_shares(op.forward, memory[op.forward.x], i))
      memory[op.dx][at] += share * dy[i];
  }
}

}  // namespace ampbench::reference
