// The operations that cuDNN runs, and what their plans share.
#pragma once

#include <map>

#include "harness/backend/cuda/cudnn/attention.h"
#include "harness/backend/cuda/cudnn/convolution_engines.h"
#include "harness/backend/cuda/gpu.h"

namespace ampbench::cuda {

// What all cases of a process share.
struct CompiledKernels {
  std::shared_ptr<CompiledEngines> convolutions = std::make_shared<CompiledEngines>();
  CompiledPlans<AttentionGraph> attentions;
};

// One case's plan caches.
struct CudnnContext {
  const Gpu& gpu;
  CudnnTarget target;
  const EngineRules& rules;
  CompiledKernels& compiled;
  std::map<std::string, ConvolutionEngines> convolutions;
  std::map<std::string, const AttentionGraph*> attentions;
  Compilation attention_compilation;
  std::size_t held_bytes = 0;

  // A device array of `count` copies of `value`.
  Buffer repeated(Index count, Index value);
};

// The blend factors of the calls that came before the graph API: host floats, for every type.
constexpr float kAll = 1;
constexpr float kNone = 0;

std::vector<Plan> convolution_plans(CudnnContext& context, const Convolution& op, std::size_t limit);
inline Plan make_plan(CudnnContext& context, const Convolution& op) {
  return convolution_plans(context, op, 1)[0];
}
Plan make_plan(CudnnContext& context, const Pooling& op);
Plan make_plan(CudnnContext& context, const PoolingBackward& op);
Plan make_plan(CudnnContext& context, const BatchNorm& op);
Plan make_plan(CudnnContext& context, const BatchNormBackward& op);
Plan make_plan(CudnnContext& context, const Rnn& op);
Plan make_plan(CudnnContext& context, const RnnBackward& op);
Plan make_plan(CudnnContext& context, const Ctc& op);
Plan make_plan(CudnnContext& context, const FusedAttention& op);
Plan make_plan(CudnnContext& context, const FusedAttentionBackward& op);

std::size_t reserve_bytes(CudnnContext& context, const BatchNorm& op);
std::size_t reserve_bytes(CudnnContext& context, const Rnn& op);
std::size_t reserve_bytes(CudnnContext& context, const FusedAttention& op);

}  // namespace ampbench::cuda
