// Operations on tokens and on sequences of vectors.
#pragma once

#include <algorithm>

#include "harness/backend/ops/operands.h"
#include "harness/core/precision.h"

namespace ampbench {

// y[i, :] = table[tokens[i], :], in FP32.
struct Embedding {
  static constexpr auto kName = "embedding";
  Tensor tokens, table, y;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{table, tokens}, {y}}; }
};

// dtable[tokens[i], :] += dy[i, :]
struct EmbeddingBackward {
  static constexpr auto kName = "embedding_backward";
  Tensor tokens, dy, dtable;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{dy, tokens, dtable}, {dtable}}; }
};

enum class Cell { gru, lstm };

// One layer from zero states, x[N, T, F] to y[N, T, directions * hidden], both time-major. `weights` is flat:
// PyTorch's weight_ih and weight_hh for each direction, then bias_ih and bias_hh for each direction.
struct Rnn {
  static constexpr auto kName = "rnn";
  Cell cell;
  Index hidden, directions;
  Math math;
  Tensor x, weights, y;
  Tensor reserve;  // Absent in inference.

  struct Offsets {
    Index input_matrix, hidden_matrix, input_bias, hidden_bias;
  };
  [[nodiscard]] Index gates() const { return cell == Cell::gru ? 3 : 4; }
  [[nodiscard]] Index weight_count() const {
    return directions * gates() * hidden * (x.shape[2] + hidden + 2);
  }
  [[nodiscard]] Offsets offsets(Index direction) const {
    const Index rows = gates() * hidden;
    const Index matrices = rows * (x.shape[2] + hidden);
    const Index biases = directions * matrices + direction * 2 * rows;
    return {direction * matrices, direction * matrices + rows * x.shape[2], biases, biases + rows};
  }
  [[nodiscard]] double flops() const { return product_flops(y.elements(), gates() * (x.shape[2] + hidden)); }
  [[nodiscard]] Operands operands() const { return {{x, weights}, {y, reserve}}; }
};

struct RnnBackward {
  static constexpr auto kName = "rnn_backward";
  Rnn forward;
  Tensor dy, dx, dweights;
  [[nodiscard]] double flops() const { return 2 * forward.flops(); }
  [[nodiscard]] Operands operands() const {
    return {{dy, forward.x, forward.weights, forward.y, forward.reserve}, {dx, dweights}};
  }
};

// Rotary positions on x[N, T, heads * head_size]. In each of the first `turned_heads`, features i and
// i + head_size / 2 turn by the angle t / base^(2i / head_size), as in Hugging Face's Llama. Other heads are
// copied. Turning back is its backward.
struct Rotary {
  static constexpr auto kName = "rotary";
  Tensor x, y;
  Index head_size, turned_heads;
  double base;
  bool turns_back = false;

  // For each step, its head_size / 2 cosines and then its sines.
  [[nodiscard]] std::vector<float> table() const;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {y}}; }
};

// Which keys a row of scores[batch, queries * group, keys] sees. A query has a row for each of the `group`
// heads that share these keys. A causal mask starts at the top left, as PyTorch's is_causal does.
struct ScoreMask {
  bool causal = true;
  Index group = 1;

  [[nodiscard]] Index keys_seen(const Shape& scores, Index row) const {
    return causal ? std::min(scores[2], row % scores[1] / group + 1) : scores[2];
  }
};

// Softmax over the keys that each row sees, and zeros after them.
struct Softmax {
  static constexpr auto kName = "softmax";
  Tensor x, y;
  ScoreMask mask;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {y}}; }
};

struct SoftmaxBackward {
  static constexpr auto kName = "softmax_backward";
  Tensor y, dy, dx;
  ScoreMask mask;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{y, dy}, {dx}}; }
};

// With fewer key-value heads, each serves a run of neighbouring query heads.
struct AttentionForm {
  Index heads = 1;
  Index kv_heads = heads;
  bool causal = true;
};

// Attention in one library call, to y[N, T, heads * head_size]. A row of x[N, T, ...] holds queries, keys and
// values side by side. In cross-attention it holds the queries, and memory[N, S, ...] the keys and values.
struct FusedAttention {
  static constexpr auto kName = "fused_attention";
  AttentionForm form;
  Tensor x, memory, y;
  Tensor reserve;  // Absent in inference.

  [[nodiscard]] Index head_size() const { return y.shape[2] / form.heads; }
  [[nodiscard]] const Tensor& keys_and_values() const { return memory ? memory : x; }
  [[nodiscard]] Index key_steps() const { return keys_and_values().shape[1]; }
  [[nodiscard]] Index key_column() const { return memory ? 0 : y.shape[2]; }
  [[nodiscard]] Index value_column() const { return key_column() + form.kv_heads * head_size(); }
  // Without the saving from a causal mask, so that it compares with the unfused form.
  [[nodiscard]] double flops() const { return product_flops(y.elements(), 2 * key_steps()); }
  [[nodiscard]] Operands operands() const { return {{x, memory}, {y, reserve}}; }
};

struct FusedAttentionBackward {
  static constexpr auto kName = "fused_attention_backward";
  FusedAttention forward;
  Tensor dy, dx, dmemory;
  [[nodiscard]] double flops() const { return 2 * forward.flops(); }
  [[nodiscard]] Operands operands() const {
    return {{dy, forward.x, forward.memory, forward.y, forward.reserve}, {dx, dmemory}};
  }
};

}  // namespace ampbench
