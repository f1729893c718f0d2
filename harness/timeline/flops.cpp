#include "harness/timeline/flops.h"

#include "harness/core/text.h"
#include "harness/timeline/inputs.h"

namespace ampbench::timeline {
namespace {

struct Cost {
  double flops = 0, elements = 0;
};

double volume(const Shape& shape, std::size_t from = 0) {
  double product = 1;
  for (std::size_t i = from; i < shape.size(); ++i) product *= static_cast<double>(shape[i]);
  return product;
}

Cost matmul_cost(const Shape& a, const Shape& b) {
  if (a.size() < 2 || a.size() != b.size() || a.back() != b[b.size() - 2] || a.back() == 0) return {};
  const double result = volume(a) / static_cast<double>(a.back()) * static_cast<double>(b.back());
  return {2 * result * static_cast<double>(a.back()), volume(a) + volume(b) + result};
}

// Each element on the side whose channels are the weights' first axis meets one whole filter.
Cost convolution_cost(const Shape& x, const Shape& w, const Shape& y, bool transposed) {
  if (w.size() < 3 || x.size() != w.size() || y.size() != w.size()) return {};
  return {2 * volume(transposed ? x : y) * volume(w, 1), volume(x) + volume(w) + volume(y)};
}

Shape convolution_output(const Shape& x, const Shape& w, const Shape& stride, const Shape& padding,
                         const Shape& dilation) {
  if (w.size() < 3 || x.size() != w.size() || stride.empty() || padding.empty() || dilation.empty())
    return {};
  Shape y{x[0], w[0]};
  for (std::size_t axis = 2; axis < x.size(); ++axis) {
    const auto along = [&](const Shape& list) {
      return static_cast<double>(list[std::min(axis - 2, list.size() - 1)]);
    };
    const double room = static_cast<double>(x[axis]) + 2 * along(padding) -
                        along(dilation) * static_cast<double>(w[axis] - 1) - 1;
    if (room < 0 || room > kMaxElements || along(stride) < 1) return {};
    y.push_back(static_cast<Index>(room / along(stride)) + 1);
  }
  return y;
}

// Backward makes five matmuls to forward's two. A causal mask saves half.
Cost attention_cost(const Operation& operation, const std::vector<Shape>& shapes) {
  const bool backward = operation.name.ends_with("backward");
  const std::size_t first = backward ? 1 : 0;
  if (shapes.size() < first + 3) return {};
  const Shape &q = shapes[first], &k = shapes[first + 1], &v = shapes[first + 2];
  if (q.size() != 4 || k.size() != 4 || v.size() != 4) return {};
  const double scores = volume({q[0], q[1], q[2], k[2]}) * (is_causal(operation.values) ? 0.5 : 1);
  return {2 * scores * static_cast<double>(q[3] + v[3]) * (backward ? 2.5 : 1),
          (2 * volume(q) + volume(k) + volume(v)) * (backward ? 2 : 1)};
}

using Outputs = std::map<std::pair<Shape, Shape>, Shape>;

Cost cost_of(const Operation& operation, Outputs& outputs) {
  const std::string_view name = std::string_view(operation.name).substr(6);
  const std::vector<Shape> shapes = numbers_by_input(operation.shapes);
  std::vector<Shape> values = numbers_by_input(operation.values);
  values.resize(std::max<std::size_t>(values.size(), 11));
  if (shapes.size() < 2) return {};
  if (name.starts_with("_scaled_dot_product")) return attention_cost(operation, shapes);
  if (name == "mm" || name == "bmm" || name == "_int_mm" || name.starts_with("_scaled_mm"))
    return matmul_cost(shapes[0], shapes[1]);
  if (name == "convolution" || name == "_convolution") {
    const bool transposed = values[6] == Shape{1};
    const Shape y = convolution_output(shapes[0], shapes[1], values[3], values[4], values[5]);
    // Old traces have no strides, but backward has the output's shape.
    return convolution_cost(shapes[0], shapes[1],
                            transposed  ? shapes[0]
                            : y.empty() ? outputs[{shapes[0], shapes[1]}]
                                        : y,
                            transposed);
  }
  if (shapes.size() < 3) return {};
  if (holds_any(name, {"addmm", "baddbmm"})) return matmul_cost(shapes[1], shapes[2]);
  const bool is_old = name == "cudnn_convolution_backward";
  if (name != "convolution_backward" && !is_old) return {};
  const Shape &x = shapes[is_old ? 0 : 1], &y = shapes[is_old ? 1 : 0], &w = shapes[2];
  const Cost one = convolution_cost(x, w, y, !is_old && values[7] == Shape{1});
  if (one.flops == 0) return {};
  outputs[{x, w}] = y;
  // Without the mask, an image is taken to need no gradient.
  const double results = values[10].size() == 3 ? static_cast<double>(values[10][0] + values[10][1])
                         : x[1] > 4             ? 2
                                                : 1;
  return {results * one.flops, results * one.elements};
}

}  // namespace

// is_causal is the first flag after the dropout, which is the first real number.
bool is_causal(const std::string& values) {
  bool after_dropout = false;
  for (const std::string& item : split(values, '"')) {
    if (after_dropout && (item == "True" || item == "False")) return item == "True";
    after_dropout = after_dropout || item.find('.') != item.npos;
  }
  return false;
}

void add_flops(std::vector<Operation>& operations) {
  Outputs outputs;
  for (const bool backward : {true, false}) {
    for (Operation& operation : operations) {
      if (operation.role != Role::matmul || operation.name.ends_with("backward") != backward) continue;
      const Cost cost = cost_of(operation, outputs);
      // Shapes that no tensor can have would give a rate that no card has.
      if (cost.elements > 1e15 || !(cost.flops < 1e24)) continue;
      operation.flops = cost.flops;
      operation.elements = cost.elements;
    }
  }
}

}  // namespace ampbench::timeline
