// Operations on tokens and on sequences of vectors.
#pragma once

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

// Softmax of each row of x[batch, T, T] up to its diagonal, and zeros after it.
struct CausalSoftmax {
  static constexpr auto kName = "causal_softmax";
  Tensor x, y;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{x}, {y}}; }
};

struct CausalSoftmaxBackward {
  static constexpr auto kName = "causal_softmax_backward";
  Tensor y, dy, dx;
  static double flops() { return kNoMatmul; }
  [[nodiscard]] Operands operands() const { return {{y, dy}, {dx}}; }
};

// Causal attention in one library call: qkv[N, T, 3 * width] to y[N, T, width].
struct FusedAttention {
  static constexpr auto kName = "fused_attention";
  Index heads;
  Tensor qkv, y;
  Tensor reserve;  // Absent in inference.
  [[nodiscard]] Index head_size() const { return y.shape[2] / heads; }
  // Without the saving from the causal mask, so that it compares with the unfused form.
  [[nodiscard]] double flops() const { return product_flops(y.elements(), 2 * y.shape[1]); }
  [[nodiscard]] Operands operands() const { return {{qkv}, {y, reserve}}; }
};

struct FusedAttentionBackward {
  static constexpr auto kName = "fused_attention_backward";
  FusedAttention forward;
  Tensor dy, dqkv;
  [[nodiscard]] double flops() const { return 2 * forward.flops(); }
  [[nodiscard]] Operands operands() const { return {{dy, forward.qkv, forward.y, forward.reserve}, {dqkv}}; }
};

}  // namespace ampbench
