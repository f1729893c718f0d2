#include "harness/accuracy/weights.h"

#include <cmath>
#include <set>

#include "harness/accuracy/tensor_names.h"

namespace ampbench::accuracy {
namespace {

struct Piece {
  std::string name;
  Shape shape;
  bool transposed = false;
  bool is_some_rows = false;  // Of `shape`; the checkpoint says how many.
};

// In the order of Rnn::weights.
std::vector<Piece> rnn_pieces(const Rnn& rnn, const std::string& layer, const std::string& level) {
  std::vector<Piece> matrices;
  std::vector<Piece> biases;
  const Index rows = rnn.gates() * rnn.hidden;
  for (Index direction = 0; direction < rnn.directions; ++direction) {
    const auto name = [&](const char* part) {
      return fmt::format("{}.{}_{}{}", layer, part, level, direction == 0 ? "" : "_reverse");
    };
    matrices.insert(matrices.end(),
                    {{name("weight_ih"), {rows, rnn.x.shape[2]}}, {name("weight_hh"), {rows, rnn.hidden}}});
    biases.insert(biases.end(), {{name("bias_ih"), {rows}}, {name("bias_hh"), {rows}}});
  }
  matrices.insert(matrices.end(), biases.begin(), biases.end());
  return matrices;
}

std::vector<Piece> pieces_of(const StateTensor& state, const Model& model, const TensorNames& names) {
  const std::size_t dot = state.name.rfind('.');
  const TheirLayer layer = names.of(state.name.substr(0, dot));
  const std::string part = state.name.substr(dot + 1);
  for (const Op* op : part.starts_with("weights_") ? model.ops() : std::vector<const Op*>()) {
    const auto* rnn = std::get_if<Rnn>(op);
    if (rnn != nullptr && rnn->weights.storage == state.value.storage)
      return rnn_pieces(*rnn, layer.names[0], part.substr(8));
  }
  const Shape& shape = state.value.shape;
  const std::optional<TheirLayer> parameter = names.of_parameter(state.name);
  const TheirLayer& theirs = parameter ? *parameter : layer;
  const bool transposed = theirs.transposed && shape.size() == 2;
  std::vector<Piece> pieces;
  for (const std::string& name : theirs.names) {
    pieces.push_back({.name = parameter ? name : fmt::format("{}.{}", name, part),
                      .shape = transposed ? Shape{shape[1], shape[0]} : shape,
                      .transposed = transposed,
                      .is_some_rows = theirs.names.size() > 1});
  }
  return pieces;
}

// Wrappers put a name of their own before all others, as DataParallel does with "module.".
std::string wrapper_prefix(const StoredTensors& stored, const std::string& first) {
  if (stored.contains(first)) return "";
  for (const auto& [name, tensor] : stored) {
    const bool is_wrapped = name.ends_with("." + first);
    const std::string prefix = is_wrapped ? name.substr(0, name.size() - first.size()) : "";
    const auto has_it = [&](const auto& entry) { return entry.first.starts_with(prefix); };
    if (is_wrapped && 2 * std::ranges::count_if(stored, has_it) > std::ssize(stored)) return prefix;
  }
  return "";
}

std::string some_names(const StoredTensors& stored) {
  std::string text;
  int count = 0;
  for (auto entry = stored.begin(); entry != stored.end() && count < 3; ++entry, ++count)
    text += (count > 0 ? ", " : "") + entry->first;
  return stored.empty() ? "it holds none" : fmt::format("it holds {}, such as {}", stored.size(), text);
}

Floats read_piece(const StoredTensors& stored, Piece piece) {
  const auto found = stored.find(piece.name);
  if (found == stored.end()) {
    throw InputError(
        "it has no tensor '{}' ({}); give this model's checkpoint, or map the names with `tensors` in the "
        "workload file",
        piece.name, some_names(stored));
  }
  Shape shape = found->second.shape;
  // A parameter that is added to each sample may have an axis of 1 for the batch.
  while (shape.size() > piece.shape.size() && shape[0] == 1) shape.erase(shape.begin());
  const std::size_t row_axis = piece.transposed ? 1 : 0;
  if (piece.is_some_rows && shape.size() == piece.shape.size()) piece.shape[row_axis] = shape[row_axis];
  if (shape != piece.shape) {
    const bool flipped = shape.size() == 2 && Shape{shape[1], shape[0]} == piece.shape;
    throw InputError(
        "tensor '{}' is {}, and the model needs {}; {}", piece.name, shape_text(shape),
        shape_text(piece.shape),
        flipped ? "change `transposed` for it in the workload's `tensors`" : "check --size and --set");
  }
  Floats values;
  try {
    values = stored_values(found->second);
  } catch (const InputError& error) {
    throw InputError("tensor '{}': {}", piece.name, error.what());
  }
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw InputError("tensor '{}' holds NaN or infinity; give a checkpoint from before the run diverged",
                     piece.name);
  if (!piece.transposed) return values;
  Floats turned(values.size());
  for (Index row = 0; row < shape[0]; ++row) {
    for (Index column = 0; column < shape[1]; ++column)
      turned[column * shape[0] + row] = values[row * shape[1] + column];
  }
  return turned;
}

}  // namespace

Weights weights_for(const Workload& workload, const StoredTensors& stored, std::vector<std::string>& unused) {
  const Model model = build_model({workload}, {.mode = Mode::infer});
  const TensorNames names(workload.root);
  Weights weights;
  std::optional<std::string> prefix;
  std::set<std::string> used;
  for (const StateTensor& state : model.state.all()) {
    if (state.name.starts_with(':')) continue;
    for (Piece& piece : pieces_of(state, model, names)) {
      if (!prefix) prefix = wrapper_prefix(stored, piece.name);
      piece.name.insert(0, *prefix);
      const Floats values = read_piece(stored, piece);
      weights[state.name].insert(weights[state.name].end(), values.begin(), values.end());
      used.insert(piece.name);
    }
    if (std::ssize(weights[state.name]) != state.value.elements()) {
      throw InputError(
          "the tensors that make up '{}' hold {} values, and the model needs {}; check --size and --set",
          state.name, weights[state.name].size(), shape_text(state.value.shape));
    }
  }
  // Buffers, such as a causal mask, are expected to be left over.
  for (const auto& entry : stored) {
    if (!used.contains(entry.first) && entry.first.find("weight") != std::string::npos)
      unused.push_back(entry.first);
  }
  return weights;
}

}  // namespace ampbench::accuracy
