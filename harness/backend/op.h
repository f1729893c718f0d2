// An operation is plain data. The same value is planned by a backend, checked against the reference, and
// read for its lifetimes and its cost.
#pragma once

#include <string>
#include <variant>

#include "harness/backend/ops/elementwise.h"
#include "harness/backend/ops/fp8.h"
#include "harness/backend/ops/gemm.h"
#include "harness/backend/ops/losses.h"
#include "harness/backend/ops/norms.h"
#include "harness/backend/ops/sequences.h"
#include "harness/backend/ops/spatial.h"
#include "harness/backend/ops/updates.h"

namespace ampbench {

using Op =
    std::variant<Zero, Uniform, Cast, Add, Activation, ActivationBackward, AddBias, ChannelSum, Transpose,
                 Dropout, Gemm, Convolution, Pooling, PoolingBackward, BatchNorm, BatchNormBackward,
                 LayerNorm, LayerNormBackward, Embedding, EmbeddingBackward, Rnn, RnnBackward, Softmax,
                 SoftmaxBackward, FusedAttention, FusedAttentionBackward, SquaredError, SquaredErrorBackward,
                 CrossEntropy, CrossEntropyBackward, Ctc, ScaleGradient, WeightedSum, Unscale, UpdateScale,
                 ClipNorm, Pass, CountStep, FusedSgd, FusedAdam, SwiGlu, SwiGluBackward, CopyColumns, RmsNorm,
                 RmsNormBackward, Rotary, Amax, Quantize, ScaledGemm>;

// The work that FP8 adds to a matmul.
inline bool is_fp8_scaling(const Op& op) {
  return std::holds_alternative<Amax>(op) || std::holds_alternative<Quantize>(op);
}

std::string op_name(const Op& op);
Operands operands_of(const Op& op);  // Without the absent ones.

// Equal for operations that one library plan serves, and fit to show to a user.
std::string signature(const Op& op);

}  // namespace ampbench
