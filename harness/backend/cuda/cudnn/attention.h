// What the plan of a fused attention needs from cudnn-frontend, without that library's headers.
#pragma once

#include <functional>
#include <unordered_map>

#include "harness/backend/cuda/cudnn/descriptors.h"
#include "harness/backend/op.h"

namespace ampbench::cuda {

// Each tensor's id in the graph.
enum AttentionTensor : std::int64_t {
  kQuery = 1,
  kKey,
  kValue,
  kOutput,
  kStatistics,
  kDOutput,
  kDQuery,
  kDKey,
  kDValue
};
using AttentionAddresses = std::unordered_map<std::int64_t, void*>;

struct AttentionGraph {
  std::function<void(cudnnHandle_t, AttentionAddresses&, void* workspace)> execute;
  std::size_t workspace_bytes = 0;
};

// Throws Unsupported with cuDNN's reason. frontend/ implements it, or no_cudnn/ without the frontend's
// headers.
AttentionGraph build_attention(const CudnnTarget& target, const FusedAttention& op, bool backward);

}  // namespace ampbench::cuda
