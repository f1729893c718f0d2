// How the CPU runs each operation: one make_plan for each alternative of Op.
#pragma once

#include "harness/backend/backend.h"

namespace ampbench::cpu {

// Whether the processor has arithmetic units for this type, and oneDNN uses them.
bool computes_in(DType type);
std::string onednn_version();

Plan make_plan(const Zero& op);
Plan make_plan(const Uniform& op);
Plan make_plan(const Cast& op);
Plan make_plan(const Add& op);
Plan make_plan(const Activation& op);
Plan make_plan(const ActivationBackward& op);
Plan make_plan(const AddBias& op);
Plan make_plan(const ChannelSum& op);
Plan make_plan(const Gemm& op);
Plan make_plan(const SquaredError& op);
Plan make_plan(const SquaredErrorBackward& op);
Plan make_plan(const WeightedSum& op);
Plan make_plan(const Unscale& op);
Plan make_plan(const UpdateScale& op);
Plan make_plan(const ClipNorm& op);
Plan make_plan(const Pass& op);
Plan make_plan(const CountStep& op);
Plan make_plan(const FusedSgd& op);
Plan make_plan(const FusedAdam& op);

Plan make_plan(const Transpose& op);
Plan make_plan(const Dropout& op);
Plan make_plan(const Convolution& op);
Plan make_plan(const Pooling& op);
Plan make_plan(const PoolingBackward& op);
Plan make_plan(const BatchNorm& op);
Plan make_plan(const BatchNormBackward& op);
Plan make_plan(const LayerNorm& op);
Plan make_plan(const LayerNormBackward& op);
Plan make_plan(const Embedding& op);
Plan make_plan(const EmbeddingBackward& op);
Plan make_plan(const Rnn& op);
Plan make_plan(const RnnBackward& op);
Plan make_plan(const Softmax& op);
Plan make_plan(const SoftmaxBackward& op);
Plan make_plan(const FusedAttention& op);
Plan make_plan(const FusedAttentionBackward& op);
Plan make_plan(const CrossEntropy& op);
Plan make_plan(const CrossEntropyBackward& op);
Plan make_plan(const Ctc& op);
Plan make_plan(const ScaleGradient& op);
Plan make_plan(const SwiGlu& op);
Plan make_plan(const SwiGluBackward& op);
Plan make_plan(const CopyColumns& op);
Plan make_plan(const RmsNorm& op);
Plan make_plan(const RmsNormBackward& op);
Plan make_plan(const Rotary& op);
Plan make_plan(const Amax& op);
Plan make_plan(const Quantize& op);
Plan make_plan(const ScaledGemm& op);

std::vector<Plan> convolution_plans(const Convolution& op, std::size_t limit);

std::size_t reserve_bytes(const Pooling& op);
std::size_t reserve_bytes(const BatchNorm& op);
std::size_t reserve_bytes(const Rnn& op);

// For work that needs no workspace.
template <class Work>
Plan plain(const Work& work) {
  return {[work](std::byte* /*workspace*/) { work(); }};
}

}  // namespace ampbench::cpu
