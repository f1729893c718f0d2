#include "harness/subjects/engine/traced_ops.h"

#include <fmt/ranges.h>

#include <set>

#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/timeline/inputs.h"

namespace ampbench {
namespace {

using timeline::numbers_by_input;

bool is_runnable(const Shape& shape) {
  double elements = 1;
  for (const Index extent : shape) elements *= static_cast<double>(extent);
  return elements >= 1 && elements <= kMaxElements;
}

std::vector<TracedOp> traced_product(const timeline::Operation& operation) {
  const std::vector<Shape> shapes = numbers_by_input(operation.shapes);
  const bool plain = operation.name == "aten::mm" || operation.name == "aten::bmm";
  const bool with_sum = timeline::holds_any(operation.name, {"addmm", "baddbmm"});
  const std::size_t first = with_sum ? 1 : 0;
  if ((!plain && !with_sum) || shapes.size() < first + 2) return {};
  Shape a = shapes[first];
  const Shape& b = shapes[first + 1];
  if (a.size() != b.size() || a.size() < 2 || a.size() > 3 || a.back() != b[b.size() - 2]) return {};
  if (a.size() == 2) a.insert(a.begin(), 1);
  if (!is_runnable(a) || !is_runnable({a[0], a[2], b.back()}) || !is_runnable({a[0], a[1], b.back()}))
    return {};
  a.push_back(b.back());
  return {{.x = a}};
}

// One-dimensional convolutions run as two-dimensional ones of height 1, as in PyTorch.
Shape with_height(Shape shape, std::size_t rank, Index height) {
  if (shape.size() + 1 == rank) shape.insert(shape.end() - 1, height);
  return shape;
}

Window window_of(const TracedOp& op) {
  return {{op.w[2], op.w[3]},
          {op.stride[0], op.stride[1]},
          {op.padding[0], op.padding[1]},
          {op.dilation[0], op.dilation[1]}};
}

// Before PyTorch 2.1, a trace has no arguments. Takes the usual padding, and the stride that gives `output`.
void guess_window(TracedOp& op, const Shape& output) {
  op.stride = op.dilation = {1, 1};
  op.padding = {(op.w[2] - 1) / 2, (op.w[3] - 1) / 2};
  for (std::size_t axis = 0; axis < 2 && output.size() == 4 && is_runnable(output); ++axis) {
    op.stride[axis] = std::max<Index>(1, (op.x[axis + 2] + output[axis + 2] / 2) / output[axis + 2]);
    while (op.padding[axis] > 0 && window_of(op).output_extent(axis, op.x[axis + 2]) > output[axis + 2])
      op.padding[axis] /= 2;
  }
}

class ConvolutionReader {
 public:
  explicit ConvolutionReader(const timeline::Analysis& analysis) {
    for (const timeline::Operation& operation : analysis.operations) {
      const Tensors found = tensors_of(operation);
      if (!found.y.empty()) outputs_[{found.x, found.w}] = found.y;
    }
  }

  std::vector<TracedOp> read(const timeline::Operation& operation) {
    const Tensors found = tensors_of(operation);
    if (found.x.size() != 4 || found.w.size() != 4 || !is_runnable(found.x) || !is_runnable(found.w))
      return {};
    TracedOp op{.x = found.x, .w = found.w, .groups = found.x[1] / found.w[1]};
    const bool backward = !found.y.empty();
    const std::vector<Shape> values = numbers_by_input(operation.values);
    const std::size_t first = backward ? 4 : 3;
    if (values.size() > first + 3 && !values[first].empty() && operation.name != kOldBackward) {
      if (values[first + 3] != Shape{0}) return {};  // Transposed.
      op.stride = with_height(values[first], 2, 1);
      op.padding = with_height(values[first + 1], 2, 0);
      op.dilation = with_height(values[first + 2], 2, 1);
    } else {
      guess_window(op, outputs_[{op.x, op.w}]);
      guessed = true;
    }
    if (!is_sound(op)) return {};
    if (!backward) return {op};
    // An image needs no gradient, which only the recorded mask can say for sure.
    const Shape mask =
        values.size() > 10 && values[10].size() == 3 ? values[10] : Shape{op.x[1] > 4 ? 1 : 0, 1};
    std::vector<TracedOp> ops;
    if (mask[0] != 0) ops.emplace_back(op).direction = Direction::backward_data;
    if (mask[1] != 0) ops.emplace_back(op).direction = Direction::backward_weights;
    return ops;
  }

  bool guessed = false;

 private:
  static constexpr auto kOldBackward = "aten::cudnn_convolution_backward";
  struct Tensors {
    Shape x, w, y;
  };

  static Tensors tensors_of(const timeline::Operation& operation) {
    if (operation.role != timeline::Role::matmul) return {};
    std::vector<Shape> shapes = numbers_by_input(operation.shapes);
    if (shapes.size() < 3) return {};
    for (Shape& shape : shapes) shape = with_height(shape, 4, 1);
    if (operation.name == "aten::convolution") return {shapes[0], shapes[1]};
    if (operation.name == "aten::convolution_backward") return {shapes[1], shapes[2], shapes[0]};
    return operation.name == kOldBackward ? Tensors{shapes[0], shapes[2], shapes[1]} : Tensors{};
  }

  static bool is_sound(const TracedOp& op) {
    const auto is_pair = [](const Shape& pair, Index least) {
      return pair.size() == 2 && std::min(pair[0], pair[1]) >= least && std::max(pair[0], pair[1]) <= 1 << 20;
    };
    return is_pair(op.stride, 1) && is_pair(op.padding, 0) && is_pair(op.dilation, 1) && op.groups >= 1 &&
           op.groups * op.w[1] == op.x[1] && op.w[0] % op.groups == 0 &&
           is_runnable(window_of(op).output_shape(op.x, op.w[0]));
  }

  std::map<std::pair<Shape, Shape>, Shape> outputs_;
};

}  // namespace

std::string TracedOp::name() const {
  if (w.empty())
    return fmt::format("matmul {}{}x{} by {}x{}", x[0] > 1 ? fmt::format("{}x", x[0]) : "", x[1], x[2], x[2],
                       x[3]);
  const auto unless = [](const char* what, const Shape& pair, Index usual) {
    return pair == Shape{usual, usual}
               ? ""
               : fmt::format(
                     " {}{}", what,
                     pair[0] == pair[1] ? fmt::to_string(pair[0]) : fmt::to_string(fmt::join(pair, "x")));
  };
  return fmt::format("{} {} by {}{}{}{}",
                     direction == Direction::forward         ? "conv"
                     : direction == Direction::backward_data ? "dgrad"
                                                             : "wgrad",
                     fmt::join(x, "x"), fmt::join(w, "x"), unless("s", stride, 1), unless("p", padding, 0),
                     unless("d", dilation, 1));
}

Op TracedOp::op(const StepSettings& settings) const {
  const DType type = autocast_type(settings.precision);
  if (w.empty()) {
    const auto matrix = [&](Index rows, Index columns) {
      return Tensor::make(type, x[0] > 1 ? Shape{x[0], rows, columns} : Shape{rows, columns});
    };
    // Forward, a linear layer's weights are stored transposed.
    return Gemm{matrix(x[1], x[2]), backward ? matrix(x[2], x[3]) : matrix(x[3], x[2]),
                matrix(x[1], x[3]), false,
                !backward,          matmul_math(settings.precision)};
  }
  const auto tensor = [&](const Shape& shape) { return Tensor::make(type, shape, settings.layout); };
  const Window window = window_of(*this);
  return Convolution{direction,
                     tensor(x),
                     tensor(w),
                     tensor(window.output_shape(x, w[0])),
                     window,
                     groups,
                     cudnn_math(settings.precision)};
}

TracedOps traced_ops_of(const timeline::Analysis& analysis) {
  if (!analysis.has_shapes)
    throw InputError("the trace has no shapes; record it with torch.profiler.profile(record_shapes=True)");
  ConvolutionReader convolutions(analysis);
  TracedOps traced;
  std::map<std::pair<std::string, bool>, std::size_t> places;
  std::set<std::string> left_out;
  for (const timeline::Operation& operation : analysis.operations) {
    if (operation.role != timeline::Role::matmul) continue;
    std::vector<TracedOp> ops = traced_product(operation);
    if (ops.empty()) ops = convolutions.read(operation);
    if (ops.empty()) left_out.insert(operation.name);
    for (TracedOp& op : ops) {
      op.backward = operation.phase == Phase::backward;
      const auto [place, is_new] = places.try_emplace({op.name(), op.backward}, traced.ops.size());
      if (is_new) traced.ops.push_back(op);
      traced.ops[place->second].count += operation.calls;
    }
  }
  if (traced.ops.empty())
    throw InputError(
        "the trace has no matrix product, or 1-D or 2-D convolution, with shapes; record one that has");
  if (!left_out.empty()) {
    traced.notes.push_back("left out, since they are not plain products or 1-D or 2-D convolutions: " +
                           join({left_out.begin(), left_out.end()}, ", "));
  }
  if (convolutions.guessed)
    traced.notes.emplace_back(
        "the trace has no strides or padding, so they are inferred from backward's shapes, or taken as "
        "usual");
  return traced;
}

}  // namespace ampbench
