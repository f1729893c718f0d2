#include "harness/backend/cuda/cudnn/cudnn_plans.h"
#include "harness/core/error.h"

namespace ampbench::cuda {
namespace {

// Before the frontend is asked, since these reasons are clearer than its own.
void require_fused_attention(const CudnnContext& context, const FusedAttention& op) {
  if (op.x.type == DType::f32) throw Unsupported("cuDNN's fused attention is for FP16 and BF16");
  if (context.target.capability < 80)
    throw Unsupported("fused attention needs compute capability 8.0 or later");
  if (op.head_size() % 8 != 0)
    throw Unsupported("fused attention needs a head size that divides by 8, not {}", op.head_size());
}

// Queries, keys and values, or their gradients, whose ids follow `first` in that order.
void add_parts(AttentionAddresses& addresses, AttentionTensor first, const FusedAttention& op,
               const Tensor& x, const Tensor& memory) {
  const auto at_column = [&](Index column) {
    return (memory ? memory : x).data() + static_cast<std::size_t>(column) * size_of(x.type);
  };
  addresses[first] = x.data();
  addresses[first + 1] = at_column(op.key_column());
  addresses[first + 2] = at_column(op.value_column());
}

Plan attention_plan(CudnnContext& context, const FusedAttention& op, bool backward,
                    AttentionAddresses addresses) {
  require_fused_attention(context, op);
  const std::string key = signature(op) + (backward ? " backward" : "");
  if (!context.attentions.contains(key)) {
    const auto build = [&] { return build_attention(context.target, op, backward); };
    context.attentions.emplace(key,
                               &context.compiled.attentions.get(key, context.attention_compilation, build));
  }
  const AttentionGraph& graph = *context.attentions.at(key);
  add_parts(addresses, kQuery, op, op.x, op.memory);
  addresses[kOutput] = op.y.data();
  if (op.reserve) addresses[kStatistics] = op.reserve.data();
  auto run = [&graph, addresses, handle = context.target.handle](std::byte* workspace) mutable {
    graph.execute(handle, addresses, workspace);
  };
  return {.run = run,
          .workspace_bytes = graph.workspace_bytes,
          .algorithm = "cuDNN's fused attention",
          .tensor_cores = true,
          .compiled = true};
}

}  // namespace

// One FP32 log-sum for each row of each head.
std::size_t reserve_bytes(CudnnContext& /*context*/, const FusedAttention& op) {
  return static_cast<std::size_t>(op.y.shape[0] * op.form.heads * op.y.shape[1]) * sizeof(float);
}

Plan make_plan(CudnnContext& context, const FusedAttention& op) {
  return attention_plan(context, op, /*backward=*/false, {});
}

Plan make_plan(CudnnContext& context, const FusedAttentionBackward& op) {
  AttentionAddresses addresses{{kDOutput, op.dy.data()}};
  add_parts(addresses, kDQuery, op.forward, op.dx, op.dmemory);
  Plan plan = attention_plan(context, op.forward, /*backward=*/true, addresses);
  // There the frontend uploads sequence lengths from a temporary, which a graph would read after it is gone.
  if (cudnnGetVersion() <= 91500 && op.forward.key_steps() % 128 != 0) {
    plan.graph_refusal =
        "fused attention in a graph needs a multiple of 128 steps, or a cuDNN later than 9.15.0";
  }
  return plan;
}

}  // namespace ampbench::cuda
