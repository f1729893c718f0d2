#include <algorithm>
#include <bit>

#include "harness/backend/cuda/plans.h"
#include "harness/backend/tensor_chunks.h"
#include "kernels/losses.h"
#include "kernels/optimizers.h"
#include "kernels/scaler.h"

namespace ampbench::cuda {
namespace {

// The device's copy of the chunks of a multi-tensor launch.
class ChunkTable {
 public:
  ChunkTable(PlanContext& context, const std::vector<Tensors>& lists) {
    Index total = 0;
    for (const Tensor& tensor : lists[0]) total += tensor.elements();
    // Small enough that a small model still fills the card, and a power of two so that chunks stay aligned.
    const auto share = static_cast<std::uint64_t>(total / context.gpu.properties.multiProcessorCount / 16);
    const auto elements = std::clamp<Index>(static_cast<Index>(std::bit_floor(share)), 1024, 8192);
    const std::vector<Chunk> chunks = cut_into_chunks(lists, elements);
    const std::size_t bytes = chunks.size() * sizeof(Chunk);
    blocks = static_cast<unsigned>(chunks.size());
    buffer_ = context.gpu.device_copy(chunks.data(), bytes);
    context.held_bytes += bytes;
  }

  [[nodiscard]] const Chunk* chunks() const { return reinterpret_cast<const Chunk*>(buffer_.get()); }

  template <class Args>
  [[nodiscard]] Plan launching(const Gpu& gpu, kernels::Kernel<Args> kernel, const Args& args) const {
    return {[&gpu, table = *this, kernel, args](std::byte*) { launch(gpu, kernel, table.blocks, args); }};
  }

  unsigned blocks = 0;

 private:
  Buffer buffer_;
};

}  // namespace

Plan make_plan(PlanContext& context, const Unscale& op) {
  const ChunkTable table(context, {op.gradients});
  return table.launching(
      context.gpu, kernels::unscale_kernel(),
      {.chunks = table.chunks(), .scale = op.scale.data<float>(), .overflowed = op.overflowed.data<int>()});
}

Plan make_plan(PlanContext& context, const UpdateScale& op) {
  return launching(context, kernels::update_scale_kernel(), 1,
                   {.settings = op.settings,
                    .scale = op.scale.data<float>(),
                    .clean_steps = op.clean_steps.data<int>(),
                    .overflowed = op.overflowed.data<int>(),
                    .skipped_steps = op.skipped_steps.data<int>()});
}

Plan make_plan(PlanContext& context, const ClipNorm& op) {
  const ChunkTable table(context, {op.gradients});
  const auto run = [&gpu = context.gpu, table, norm = op.norm.data<float>(),
                    limit = op.limit](std::byte* workspace) {
    auto* partials = reinterpret_cast<float*>(workspace);
    launch(gpu, kernels::sum_squares_kernel(), table.blocks, {table.chunks(), partials});
    launch(gpu, kernels::total_kernel(), 1,
           {.terms = partials, .total = norm, .count = table.blocks, .weight = 1, .root = true});
    launch(gpu, kernels::clip_kernel(), table.blocks, {table.chunks(), norm, limit});
  };
  return {run, table.blocks * sizeof(float)};
}

Plan make_plan(PlanContext& context, const Pass& op) {
  return {[&gpu = context.gpu, table = ChunkTable(context, {op.x, op.y, op.z}),
           kernel = kernels::pass_kernel(op.kind), scalar = op.scalar](std::byte*) {
    launch(gpu, kernel, table.blocks, {table.chunks(), *scalar});
  }};
}

Plan make_plan(PlanContext& context, const CountStep& op) {
  return launching(context, kernels::count_step_kernel(), 1,
                   {op.counter.data<int>(), op.overflowed.data<int>()});
}

Plan make_plan(PlanContext& context, const FusedSgd& op) {
  const ChunkTable table(context, {op.weights, op.gradients, op.velocities});
  return table.launching(context.gpu, kernels::fused_sgd_kernel(!op.velocities.empty()),
                         {.chunks = table.chunks(),
                          .scale = op.scale.data<float>(),
                          .overflowed = op.overflowed.data<int>(),
                          .settings = op.settings});
}

Plan make_plan(PlanContext& context, const FusedAdam& op) {
  const ChunkTable table(context, {op.weights, op.gradients, op.means, op.squares});
  return table.launching(context.gpu, kernels::fused_adam_kernel(),
                         {.chunks = table.chunks(),
                          .scale = op.scale.data<float>(),
                          .overflowed = op.overflowed.data<int>(),
                          .step = op.step.data<int>(),
                          .settings = op.settings});
}

}  // namespace ampbench::cuda
