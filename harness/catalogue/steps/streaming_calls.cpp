// Every operation that is no matmul: its family, and the bytes that it moves.
#include <algorithm>
#include <map>

#include "harness/catalogue/steps/call.h"
#include "harness/core/text.h"

namespace ampbench::forecast {
namespace {

// These only write.
constexpr const char* kFills =
    "fill zero zeros ones full zeros_like ones_like full_like new_zeros new_ones new_full arange linspace "
    "eye scalar_tensor rand randn "
    "randint rand_like randn_like randint_like randperm normal uniform bernoulli random exponential";

std::map<std::string, Family> family_table() {
  std::map<std::string, Family> table;
  const auto add = [&](Family family, const char* names) {
    for (const std::string& name : split(names, ' ')) table[name] = family;
  };
  add(Family::elementwise, kFills);
  add(Family::elementwise,
      "add sub rsub mul div true_divide floor_divide remainder fmod neg abs sgn sign reciprocal pow square "
      "sqrt rsqrt exp exp2 expm1 log "
      "log2 log10 log1p sin cos tan atan atan2 acos asin sinh cosh erf erfinv floor ceil round trunc clamp "
      "clamp_min clamp_max maximum "
      "minimum lerp addcmul addcdiv where masked_fill eq ne lt le gt ge isnan isinf isfinite isneginf "
      "nan_to_num logical_not logical_and "
      "logical_or bitwise_not bitwise_and bitwise_or bitwise_xor relu relu6 threshold leaky_relu prelu "
      "prelu_kernel elu celu selu gelu silu "
      "mish glu sigmoid log_sigmoid log_sigmoid_forward tanh hardtanh hardswish hardsigmoid softplus dropout "
      "native_dropout clone copy "
      "to_copy to contiguous reshape flatten type_as tril triu mse_loss smooth_l1_loss huber_loss "
      "binary_cross_entropy "
      "binary_cross_entropy_with_logits xlogy logit complex polar thnn_fused_lstm_cell thnn_fused_gru_cell");
  add(Family::concatenate,
      "cat stack constant_pad_nd pad repeat roll flip slice select slice_scatter select_scatter as_strided "
      "unfold "
      "reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d pixel_shuffle pixel_unshuffle "
      "channel_shuffle");
  add(Family::gather,
      "embedding embedding_dense embedding_bag index index_select gather scatter scatter_add index_put "
      "index_put_impl index_add "
      "index_copy nll_loss nll_loss_forward nll_loss2d nll_loss2d_forward nll_loss_nd one_hot");
  add(Family::reduction,
      "sum mean var std var_mean std_mean max min amax amin argmax argmin all any prod norm "
      "linalg_vector_norm logsumexp "
      "cumsum dot weight_norm_interface");
  add(Family::softmax, "softmax log_softmax safe_softmax cross_entropy_loss");
  add(Family::layer_norm, "layer_norm native_layer_norm rms_norm fused_rms_norm");
  add(Family::group_norm, "group_norm native_group_norm instance_norm");
  add(Family::batch_norm,
      "batch_norm native_batch_norm cudnn_batch_norm miopen_batch_norm native_batch_norm_legit "
      "batch_norm_with_update");
  add(Family::batch_norm_inference, "native_batch_norm_legit_no_training batch_norm_no_update");
  add(Family::pooling, "im2col col2im grid_sampler_2d");
  return table;
}

// "_softmax_backward_data" is "softmax", and "add_" is "add".
std::string stem_of(const std::string& name) {
  const std::string stem = name.substr(0, name.find("_backward"));
  const std::size_t first = stem.find_first_not_of('_');
  return first == std::string::npos ? "" : stem.substr(first, stem.find_last_not_of('_') - first + 1);
}

const Argument& largest_tensor(const Call& call) {
  const Argument* largest = &call.input(0);
  for (const auto* list : {&call.outputs, &call.inputs}) {
    for (const Argument& argument : *list)
      largest = argument.elements() > largest->elements() ? &argument : largest;
  }
  return *largest;
}

bool has_gaps(const Argument& tensor) {
  double span = 1;
  for (std::size_t axis = 0; axis < std::min(tensor.shape.size(), tensor.strides.size()); ++axis)
    span += static_cast<double>(tensor.shape[axis] - 1) * static_cast<double>(tensor.strides[axis]);
  return !tensor.strides.empty() && span != tensor.elements();
}

// PyTorch has wide loads only where all operands share one shape, order and type.
Family elementwise_family(const Call& call) {
  const Argument& lead = call.outputs.empty() ? largest_tensor(call) : call.outputs[0];
  Family family = Family::elementwise;
  for (const Argument& operand : call.inputs) {
    if (operand.elements() <= 1) continue;
    const bool same_shape = operand.shape == lead.shape;
    if (same_shape && operand.innermost_axis() != lead.innermost_axis() &&
        operand.bytes() >= operand.elements())
      return Family::transpose;
    if (!same_shape || has_gaps(operand) ||
        (operand.strides != lead.strides && std::ranges::count(lead.shape, 1) == 0)) {
      family = Family::strided;
    } else if (operand.type != lead.type && operand.type != "bool" && family == Family::elementwise) {
      family = Family::cast;
    }
  }
  return family;
}

Family refined_family(Family family, const Call& call) {
  const bool backward = call.name.find("backward") != std::string::npos;
  if (family == Family::elementwise) return elementwise_family(call);
  if (family == Family::layer_norm && backward) return Family::layer_norm_backward;
  if (family == Family::pooling && backward) return Family::pooling_backward;
  if (family != Family::batch_norm) return family;
  if (!backward && call.input(5).values == Shape{0}) return Family::batch_norm_inference;
  return call.input(0).is_channels_last() ? Family::batch_norm_channels_last : family;
}

double total_bytes(const std::vector<Argument>& arguments) {
  double bytes = 0;
  for (const Argument& argument : arguments) bytes += argument.bytes();
  return bytes;
}

Stream stream_of(const Call& call, Family family) {
  static const std::vector<std::string> fills = split(kFills, ' ');
  const Argument& largest = largest_tensor(call);
  double read = total_bytes(call.inputs);
  double written = total_bytes(call.outputs);
  if (written == 0 && family != Family::reduction) written = largest.bytes();
  Stream stream{.family = family, .elements = largest.elements()};
  const std::string stem = stem_of(call.name);
  if (std::ranges::count(fills, stem) > 0) {
    read = 0;
    stream.family = Family::elementwise;
  } else if (stem == "copy") {
    read -= call.input(0).bytes();
  } else if (family == Family::gather && call.name.find("backward") == std::string::npos) {
    // A look-up touches only the rows that it names, whether it reads the table or writes to it.
    const double touched =
        call.name.ends_with('_') || call.outputs.empty() ? read - largest.bytes() : written;
    read = written = std::min(touched, read);
    stream.elements = written / 4;
  } else if (family == Family::optimizer && call.name.starts_with("_fused")) {
    written = read - call.input(1).bytes();  // All but the gradients.
  } else if (family == Family::optimizer && call.name.find("norm") != std::string::npos) {
    written = 0;
  }
  stream.bytes = read + written;
  const bool by_rows =
      family == Family::softmax || family == Family::layer_norm || family == Family::layer_norm_backward;
  if (by_rows && !largest.shape.empty() && largest.shape.back() > 0)
    stream.rows = stream.elements / static_cast<double>(largest.shape.back());
  return stream;
}

}  // namespace

std::optional<Family> family_of(const std::string& name) {
  static const std::map<std::string, Family> table = family_table();
  if (name.starts_with("_foreach_") || name.starts_with("_fused_adam") || name.starts_with("_fused_sgd"))
    return Family::optimizer;
  const std::string stem = stem_of(name);
  if (const auto found = table.find(stem); found != table.end()) return found->second;
  if (stem.find("_pool") != std::string::npos || stem.starts_with("upsample_")) return Family::pooling;
  return std::nullopt;
}

Work streaming_work(const Call& call) {
  const std::optional<Family> family = family_of(call.name);
  return {.name = call.name,
          .kernel = stream_of(call, family ? refined_family(*family, call) : Family::strided),
          .type = largest_tensor(call).number(),
          .phase = call.phase,
          .count = call.count,
          .launches = list_launches(call.input(0).tensors),
          .known = family.has_value()};
}

}  // namespace ampbench::forecast
