#include "harness/subjects/engine/traced_shapes.h"

#include <algorithm>
#include <span>

#include "harness/timeline/flops.h"
#include "harness/timeline/inputs.h"
#include "harness/timeline/kernel_names.h"

namespace ampbench {
namespace {

using timeline::numbers_by_input;

constexpr auto kOldBackward = "aten::cudnn_convolution_backward";
constexpr Index kLargestArgument = 1 << 20;
// Unfused attention keeps several tensors of all its scores, so a larger call is replayed in equal parts.
constexpr double kMostScores = 1 << 28;

double element_total(const Shape& shape) {
  double elements = 1;
  for (const Index extent : shape) elements *= static_cast<double>(std::max<Index>(extent, 0));
  return elements;
}

bool is_runnable(const Shape& shape) {
  return element_total(shape) >= 1 && element_total(shape) <= kMaxElements;
}

std::vector<TracedOp> read_matmul(const timeline::Operation& operation) {
  const std::vector<Shape> shapes = numbers_by_input(operation.shapes);
  const std::string& name = operation.name;
  const bool plain =
      name == "aten::mm" || name == "aten::bmm" || name == "aten::mv" || name.starts_with("aten::_scaled_mm");
  const bool with_sum = timeline::holds_any(name, {"addmm", "baddbmm", "addmv"});
  const std::size_t first = with_sum ? 1 : 0;
  if ((!plain && !with_sum) || shapes.size() < first + 2) return {};
  Shape a = shapes[first];
  Shape b = shapes[first + 1];
  if (b.size() == 1) b.push_back(1);
  if (a.size() != b.size() || a.size() < 2 || a.size() > 3 || a.back() != b[b.size() - 2]) return {};
  if (a.size() == 2) a.insert(a.begin(), 1);
  if (!is_runnable(a) || !is_runnable({a[0], a[2], b.back()}) || !is_runnable({a[0], a[1], b.back()}))
    return {};
  // Forward, a linear layer's weights are stored transposed.
  if (operation.phase != Phase::backward)
    return {{.count = 1, .matmul = LinearShape{.batch = a[0], .rows = a[1], .in = a[2], .out = b.back()}}};
  return {{.count = 1,
           .direction = Direction::backward_data,
           .matmul = LinearShape{.batch = a[0], .rows = a[1], .in = b.back(), .out = a[2]}}};
}

Index smallest_factor(Index number) {
  for (Index factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return factor;
  }
  return number;
}

// Each of queries, keys and values is [batch, heads, steps, head size], in every backend's arguments.
std::vector<TracedOp> read_attention(const timeline::Operation& operation) {
  const std::vector<Shape> shapes = numbers_by_input(operation.shapes);
  const bool backward = operation.name.ends_with("backward");
  const std::size_t first = backward ? 1 : 0;
  if (shapes.size() < first + 3) return {};
  const Shape& q = shapes[first];
  const Shape& k = shapes[first + 1];
  if (q.size() != 4 || k.size() != 4 || !is_runnable(q) || !is_runnable(k)) return {};
  if (shapes[first + 2] != k || q[0] != k[0] || q[3] != k[3] || q[1] % k[1] != 0) return {};
  AttentionShape shape{
      .batch = q[0],
      .steps = q[2],
      .head_size = q[3],
      .form = {.heads = q[1], .kv_heads = k[1], .causal = timeline::is_causal(operation.values)},
      .memory_steps = k[2] == q[2] ? 0 : k[2]};
  const auto scores = [&] { return Shape{shape.batch, shape.form.heads, q[2], k[2]}; };
  while (element_total(scores()) > kMostScores && shape.batch * shape.form.kv_heads > 1) {
    if (shape.batch > 1) {
      shape.batch /= smallest_factor(shape.batch);
    } else {
      shape.form.heads /= smallest_factor(shape.form.kv_heads);
      shape.form.kv_heads /= smallest_factor(shape.form.kv_heads);
    }
  }
  if (!is_runnable(scores()) || !is_runnable({shape.batch, 3 * shape.form.heads, std::max(q[2], k[2]), q[3]}))
    return {};
  const Index parts = q[0] / shape.batch * (q[1] / shape.form.heads);
  return {{.count = static_cast<double>(parts),
           .direction = backward ? Direction::backward_data : Direction::forward,
           .attention = shape}};
}

struct ConvolutionTensors {
  Shape input, weight, output;  // Only backward has the output.
};

ConvolutionTensors convolution_tensors(const timeline::Operation& operation) {
  if (operation.role != timeline::Role::matmul) return {};
  const std::vector<Shape> shapes = numbers_by_input(operation.shapes);
  if (shapes.size() < 3) return {};
  if (operation.name == "aten::convolution" || operation.name == "aten::_convolution")
    return {shapes[0], shapes[1]};
  if (operation.name == "aten::convolution_backward") return {shapes[1], shapes[2], shapes[0]};
  return operation.name == kOldBackward ? ConvolutionTensors{shapes[0], shapes[2], shapes[1]}
                                        : ConvolutionTensors{};
}

// Before PyTorch 2.1, a trace has no arguments. Takes the usual padding, and the stride that gives `output`.
void guess_window(Window& window, const Shape& input, const Shape& output) {
  for (std::size_t axis = 0; axis < window.size.size(); ++axis) {
    window.padding[axis] = (window.size[axis] - 1) / 2;
    if (output.size() != input.size() || !is_runnable(output)) continue;
    window.stride[axis] = std::max<Index>(1, (input[axis + 2] + output[axis + 2] / 2) / output[axis + 2]);
    while (window.padding[axis] > 0 && window.output_extent(axis, input[axis + 2]) > output[axis + 2])
      window.padding[axis] /= 2;
  }
}

// From the stride on, forward and backward have the same arguments.
void read_arguments(ConvolutionForm& form, std::span<const Shape> arguments) {
  const auto for_each_axis = [&](Shape values) {
    if (values.size() == 1) values.resize(form.window.size.size(), Index{values[0]});
    return values;
  };
  form.window.stride = for_each_axis(arguments[0]);
  form.window.padding = for_each_axis(arguments[1]);
  form.window.dilation = for_each_axis(arguments[2]);
  form.transposed = arguments[3] == Shape{1};
  if (!form.transposed) return;
  form.output_padding = for_each_axis(arguments[4]);
  form.groups = arguments[5].empty() ? 0 : arguments[5][0];
}

bool is_sound(const ConvolutionShape& shape, const Shape& weight) {
  const ConvolutionForm& form = shape.form;
  const auto holds = [&](const Shape& values, Index least) {
    return values.size() == form.window.size.size() && std::ranges::min(values) >= least &&
           std::ranges::max(values) <= kLargestArgument;
  };
  return holds(form.window.stride, 1) && holds(form.window.padding, 0) && holds(form.window.dilation, 1) &&
         holds(form.output_padding, 0) &&
         std::ranges::equal(form.output_padding, form.window.stride, std::less()) && form.groups >= 1 &&
         shape.input[1] % form.groups == 0 && shape.out_channels % form.groups == 0 &&
         form.weight_shape(shape.input[1], shape.out_channels) == weight &&
         is_runnable(form.output_shape(shape.input, shape.out_channels));
}

}  // namespace

TracedShapes::TracedShapes(const std::vector<timeline::Operation>& operations) {
  for (const timeline::Operation& operation : operations) {
    const ConvolutionTensors found = convolution_tensors(operation);
    if (!found.output.empty()) outputs_[{found.input, found.weight}] = found.output;
  }
}

std::vector<TracedOp> TracedShapes::read_convolution(const timeline::Operation& operation) {
  const auto [input, weight, output] = convolution_tensors(operation);
  if (input.size() < 3 || input.size() > 5 || weight.size() != input.size() || !is_runnable(input) ||
      !is_runnable(weight))
    return {};
  ConvolutionForm form{.window = {.size = {weight.begin() + 2, weight.end()}},
                       .groups = input[1] / weight[1]};
  const bool backward = !output.empty();
  std::vector<Shape> values = numbers_by_input(operation.values);
  values.resize(std::max<std::size_t>(values.size(), 11));
  const std::size_t first = backward ? 4 : 3;
  if (!values[first].empty() && operation.name != kOldBackward) {
    read_arguments(form, std::span(values).subspan(first));
  } else {
    const Shape& known = outputs_[{input, weight}];
    if (known.size() > 1 && known[1] != weight[0]) return {};  // Transposed, with too much to guess.
    guess_window(form.window, input, known);
    guessed_ = true;
  }
  const ConvolutionShape shape{input, form.transposed ? weight[1] * form.groups : weight[0], form};
  if (!is_sound(shape, weight)) return {};
  if (!backward) return {{.count = 1, .convolution = shape}};
  // An image needs no gradient, which only the recorded mask can say for sure.
  const Shape mask = values[10].size() == 3 ? values[10] : Shape{input[1] > 4 ? 1 : 0, 1};
  std::vector<TracedOp> ops;
  if (mask[0] != 0) ops.push_back({.count = 1, .direction = Direction::backward_data, .convolution = shape});
  if (mask[1] != 0)
    ops.push_back({.count = 1, .direction = Direction::backward_weights, .convolution = shape});
  return ops;
}

std::vector<TracedOp> TracedShapes::read(const timeline::Operation& operation) {
  if (operation.name.starts_with("aten::_scaled_dot_product_")) return read_attention(operation);
  return timeline::holds_any(operation.name, {"convolution"}) ? read_convolution(operation)
                                                              : read_matmul(operation);
}

}  // namespace ampbench
