// Runs a graph of products, reductions, reshapes and pointwise operations one by one, which is how
// cudnn-frontend spells attention. Reference, the CUDNN_BACKEND_OPERATION_*_DESCRIPTOR of each.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>

#include "tests/simulated_gpu/cudnn/record.h"

namespace ampbench::simulated {
namespace {

using std::int64_t;

struct Node {
  const Record* operation;
  std::vector<const Record*> inputs;
  const Record* output;
  bool gives_statistics = false;
};

Node node_of(const Record& operation) {
  // The output is last.
  static const std::map<cudnnBackendDescriptorType_t, std::vector<Record::Name>> tensors{
      {CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR,
       {CUDNN_ATTR_OPERATION_MATMUL_ADESC, CUDNN_ATTR_OPERATION_MATMUL_BDESC,
        CUDNN_ATTR_OPERATION_MATMUL_CDESC}},
      {CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
       {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
        CUDNN_ATTR_OPERATION_POINTWISE_TDESC, CUDNN_ATTR_OPERATION_POINTWISE_YDESC}},
      {CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR,
       {CUDNN_ATTR_OPERATION_REDUCTION_XDESC, CUDNN_ATTR_OPERATION_REDUCTION_YDESC}},
      {CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR,
       {CUDNN_ATTR_OPERATION_RESHAPE_XDESC, CUDNN_ATTR_OPERATION_RESHAPE_YDESC}}};
  require_simulated(tensors.contains(operation.type), "this operation in a cuDNN graph");
  Node node{&operation, {}, &operation.child(tensors.at(operation.type).back())};
  for (const Record::Name name : tensors.at(operation.type)) {
    if (operation.children.contains(name)) node.inputs.push_back(&operation.child(name));
  }
  node.inputs.pop_back();
  return node;
}

#if CUDNN_VERSION >= 91300
constexpr auto kWholeAttention = CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR;

// Attention with no mask is one operation. It becomes a node for its output, and one for its statistics.
std::vector<Node> nodes_of(const Record& operation) {
  if (operation.type != kWholeAttention) return {node_of(operation)};
  std::vector<const Record*> inputs;
  for (const Record::Name name :
       {CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC,
        CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC})
    inputs.push_back(&operation.child(name));
  std::vector<Node> nodes{{&operation, inputs, &operation.child(CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC)}};
  if (operation.children.contains(CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC))
    nodes.push_back({&operation, inputs, &operation.child(CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC), true});
  require_simulated(operation.children.size() == inputs.size() + nodes.size(), "this option of attention");
  return nodes;
}
#else
constexpr std::optional<cudnnBackendDescriptorType_t> kWholeAttention;
std::vector<Node> nodes_of(const Record& operation) { return {node_of(operation)}; }
#endif

// For each element of `whole`, its index in a packed tensor whose shorter axes are broadcast. As with
// grouped-query heads, an index of such an axis stands for a run of neighbours.
Extents broadcast_indices(const Extents& part, const Extents& whole) {
  require_simulated(part.size() == whole.size(), "broadcasting between ranks");
  Extents indices{0};
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    require_param(whole[axis] % part[axis] == 0, "extents that do not broadcast");
    Extents longer;
    for (const int64_t outer : indices) {
      for (int64_t i = 0; i < whole[axis]; ++i)
        longer.push_back(outer * part[axis] + i / (whole[axis] / part[axis]));
    }
    indices = std::move(longer);
  }
  return indices;
}

Extents batch_axes(const Extents& matrices) { return {matrices.begin(), matrices.end() - 2}; }

float pointwise_value(cudnnPointwiseMode_t mode, float x, float b, float t) {
  switch (mode) {
    case CUDNN_POINTWISE_IDENTITY:
      return x;
    case CUDNN_POINTWISE_ADD:
      return x + b;
    case CUDNN_POINTWISE_SUB:
      return x - b;
    case CUDNN_POINTWISE_MUL:
      return x * b;
    case CUDNN_POINTWISE_DIV:
      return x / b;
    case CUDNN_POINTWISE_EXP:
      return std::exp(x);
    case CUDNN_POINTWISE_LOG:
      return std::log(x);
    case CUDNN_POINTWISE_CMP_GE:
      return x >= b ? 1 : 0;
    case CUDNN_POINTWISE_BINARY_SELECT:
      return t != 0 ? x : b;
    default:
      require_simulated(false, "this pointwise mode");
      return 0;
  }
}

// Each tensor's values, packed in row-major order.
class GraphValues {
 public:
  std::map<int64_t, Floats> by_id;

  [[nodiscard]] Floats evaluate(const Node& node) const {
    if (node.operation->type == kWholeAttention) return attention(node);
    switch (node.operation->type) {
      case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
        return product(node);
      case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
        return reduction(node);
      case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
        return reshaped(node);
      default:
        return pointwise(node);
    }
  }

 private:
  [[nodiscard]] const Floats& input(const Node& node, std::size_t nth) const {
    return by_id.at(node.inputs.at(nth)->id());
  }

  [[nodiscard]] Floats product(const Node& node) const {
    const Extents shape = node.output->layout().extents;
    const int64_t columns = shape.back();
    const int64_t rows = shape[shape.size() - 2];
    const int64_t depth = node.inputs[0]->layout().extents.back();
    const Floats& a = input(node, 0);
    const Floats& b = input(node, 1);
    Floats c(product_of(shape));
    require_simulated(std::ssize(a) * columns == std::ssize(c) * depth,
                      "a product whose first operand is broadcast");
    const Extents matrix_of_b =
        broadcast_indices(batch_axes(node.inputs[1]->layout().extents), batch_axes(shape));
    for (int64_t row = 0; row < std::ssize(c) / columns; ++row) {
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t j = 0; j < columns; ++j)
          c[row * columns + j] += a[row * depth + k] * b[(matrix_of_b[row / rows] * depth + k) * columns + j];
      }
    }
    return c;
  }

  // The statistics are each row's log of the sum of exponentials.
  [[nodiscard]] Floats attention(const Node& node) const {
    const Extents of_queries = node.inputs[0]->layout().extents;
    const Extents of_keys = node.inputs[1]->layout().extents;
    const int64_t size = of_queries.back();
    const int64_t keys = of_keys[2];
    const Extents shared_head = broadcast_indices(batch_axes(of_keys), batch_axes(of_queries));
    const Floats& q = input(node, 0);
    Floats y(q.size());
    Floats statistics;
    for (int64_t row = 0; row < std::ssize(q) / size; ++row) {
      const int64_t first = shared_head[row / of_queries[2]] * keys * size;
      std::vector<double> scores(keys);
      for (int64_t i = 0; i < keys * size; ++i)
        scores[i / size] += q[row * size + i % size] * input(node, 1)[first + i] * input(node, 3)[0];
      double sum = 0;
      for (const double score : scores) sum += std::exp(score);
      statistics.push_back(static_cast<float>(std::log(sum)));
      for (int64_t i = 0; i < keys * size; ++i)
        y[row * size + i % size] +=
            static_cast<float>(std::exp(scores[i / size]) / sum) * input(node, 2)[first + i];
    }
    return node.gives_statistics ? statistics : y;
  }

  [[nodiscard]] Floats reduction(const Node& node) const {
    const auto kind = node.operation->child(CUDNN_ATTR_OPERATION_REDUCTION_DESC)
                          .one<cudnnReduceTensorOp_t>(CUDNN_ATTR_REDUCTION_OPERATOR);
    const bool sum = kind == CUDNN_REDUCE_TENSOR_ADD;
    require_simulated(sum || kind == CUDNN_REDUCE_TENSOR_MAX, "this reduction");
    const Extents shape = node.output->layout().extents;
    const Extents at = broadcast_indices(shape, node.inputs[0]->layout().extents);
    const Floats& x = input(node, 0);
    Floats y(product_of(shape), sum ? 0 : -std::numeric_limits<float>::infinity());
    for (std::size_t i = 0; i < x.size(); ++i) y[at[i]] = sum ? y[at[i]] + x[i] : std::max(y[at[i]], x[i]);
    return y;
  }

  // The same memory under other extents and strides, so it can transpose.
  [[nodiscard]] Floats reshaped(const Node& node) const {
    View from = node.inputs[0]->layout();
    View to = node.output->layout();
    require_simulated(from.span() == to.span(), "a reshape that moves elements");
    Floats memory(from.span());
    from.data = to.data = memory.data();
    from.write(input(node, 0));
    return to.read();
  }

  [[nodiscard]] Floats pointwise(const Node& node) const {
    const Record& settings = node.operation->child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    const auto mode = settings.one<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE);
    const Extents shape = node.output->layout().extents;
    Floats y(product_of(shape));
    if (mode == CUDNN_POINTWISE_GEN_INDEX) {
      View index{CUDA_R_32F, shape, Extents(shape.size())};
      index.strides.at(settings.one<int64_t>(CUDNN_ATTR_POINTWISE_AXIS)) = 1;
      std::ranges::transform(index.positions(), y.begin(), [](int64_t i) { return static_cast<float>(i); });
      return y;
    }
    std::vector<Floats> in(3, y);
    for (std::size_t nth = 0; nth < node.inputs.size(); ++nth) {
      const Floats& values = input(node, nth);
      std::ranges::transform(broadcast_indices(node.inputs[nth]->layout().extents, shape), in[nth].begin(),
                             [&](int64_t i) { return values[i]; });
    }
    const float x_factor = node.operation->factor(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA1, 1);
    const float b_factor = node.operation->factor(CUDNN_ATTR_OPERATION_POINTWISE_ALPHA2, 1);
    for (std::size_t i = 0; i < y.size(); ++i)
      y[i] = pointwise_value(mode, x_factor * in[0][i], b_factor * in[1][i], in[2][i]);
    return y;
  }
};

// A graph lists its operations in any order.
std::vector<Node> in_running_order(const Record& graph) {
  std::vector<Node> waiting;
  std::set<int64_t> unmade;
  for (const auto& operation : graph.children.at(CUDNN_ATTR_OPERATIONGRAPH_OPS)) {
    for (const Node& node : nodes_of(*operation)) unmade.insert(waiting.emplace_back(node).output->id());
  }
  std::vector<Node> ordered;
  while (!waiting.empty()) {
    const auto ready = std::ranges::find_if(waiting, [&](const Node& node) {
      return std::ranges::none_of(node.inputs,
                                  [&](const Record* tensor) { return unmade.contains(tensor->id()); });
    });
    require_param(ready != waiting.end(), "a graph with a cycle");
    unmade.erase(ready->output->id());
    ordered.push_back(*ready);
    waiting.erase(ready);
  }
  return ordered;
}

}  // namespace

Work fused_work(const Record& graph, const Addresses& addresses) {
  const std::vector<Node> nodes = in_running_order(graph);
  GraphValues constants;
  std::map<int64_t, View> inputs;
  std::map<int64_t, View> outputs;
  for (const Node& node : nodes) {
    for (const Record* tensor : node.inputs) {
      if (tensor->flag(CUDNN_ATTR_TENSOR_IS_VIRTUAL) || outputs.contains(tensor->id())) continue;
      const View view = bound_view(*tensor, addresses);
      if (tensor->flag(CUDNN_ATTR_TENSOR_IS_BY_VALUE)) {
        constants.by_id[tensor->id()] = view.read();
      } else {
        inputs[tensor->id()] = view;
      }
    }
    if (!node.output->flag(CUDNN_ATTR_TENSOR_IS_VIRTUAL))
      outputs[node.output->id()] = bound_view(*node.output, addresses);
  }
  // The copy of the graph keeps its records alive.
  return [graph, nodes, constants, inputs, outputs] {
    GraphValues values = constants;
    for (const auto& [id, view] : inputs) values.by_id[id] = view.read();
    for (const Node& node : nodes) values.by_id[node.output->id()] = values.evaluate(node);
    for (const auto& [id, view] : outputs) view.write(values.by_id.at(id));
  };
}

}  // namespace ampbench::simulated
