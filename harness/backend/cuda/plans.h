// The operations that our kernels and cuBLAS run, and how a kernel is launched. cudnn/ has the rest.
#pragma once

#include <map>

#include "harness/backend/cuda/gpu.h"
#include "launch.h"

namespace ampbench::cuda {

// What one case's plans share.
struct PlanContext {
  const Gpu& gpu;
  std::size_t held_bytes = 0;
  // By steps, head size, base and direction.
  std::map<std::tuple<Index, Index, double, bool>, Buffer> rotary_tables;
};

inline unsigned narrow(Index count) { return static_cast<unsigned>(count); }

// An empty grid is an error to CUDA, and no work to us.
template <class Args>
void launch(const Gpu& gpu, kernels::Kernel<Args> kernel, dim3 grid, const Args& args) {
  if (grid.x == 0 || grid.y == 0) return;
  check(launch_kernel(kernel, grid, dim3(kernels::kThreads), gpu.stream.get(), args), "launching a kernel");
}

template <class Args>
Plan launching(const PlanContext& context, kernels::Kernel<Args> kernel, dim3 grid, const Args& args) {
  return {[&gpu = context.gpu, kernel, grid, args](std::byte*) { launch(gpu, kernel, grid, args); }};
}

// One thread for each 16 bytes of the tensor.
inline dim3 streaming_grid(const Tensor& tensor) {
  return {narrow(ceil_div(tensor.elements(), Index{kernels::kThreads} * kernels::vector_width(tensor.type)))};
}

inline bool is_aligned(const Tensor& tensor) { return address_alignment(tensor) >= 16; }

Plan make_plan(PlanContext& context, const Zero& op);
Plan make_plan(PlanContext& context, const Uniform& op);
Plan make_plan(PlanContext& context, const Cast& op);
Plan make_plan(PlanContext& context, const Add& op);
Plan make_plan(PlanContext& context, const Activation& op);
Plan make_plan(PlanContext& context, const ActivationBackward& op);
Plan make_plan(PlanContext& context, const AddBias& op);
Plan make_plan(PlanContext& context, const ChannelSum& op);
Plan make_plan(PlanContext& context, const Transpose& op);
Plan make_plan(PlanContext& context, const Dropout& op);
Plan make_plan(PlanContext& context, const Gemm& op);
Plan make_plan(PlanContext& context, const LayerNorm& op);
Plan make_plan(PlanContext& context, const LayerNormBackward& op);
Plan make_plan(PlanContext& context, const Embedding& op);
Plan make_plan(PlanContext& context, const EmbeddingBackward& op);
Plan make_plan(PlanContext& context, const Softmax& op);
Plan make_plan(PlanContext& context, const SoftmaxBackward& op);
Plan make_plan(PlanContext& context, const CrossEntropy& op);
Plan make_plan(PlanContext& context, const CrossEntropyBackward& op);
Plan make_plan(PlanContext& context, const ScaleGradient& op);
Plan make_plan(PlanContext& context, const SquaredError& op);
Plan make_plan(PlanContext& context, const SquaredErrorBackward& op);
Plan make_plan(PlanContext& context, const WeightedSum& op);
Plan make_plan(PlanContext& context, const Unscale& op);
Plan make_plan(PlanContext& context, const UpdateScale& op);
Plan make_plan(PlanContext& context, const ClipNorm& op);
Plan make_plan(PlanContext& context, const Pass& op);
Plan make_plan(PlanContext& context, const CountStep& op);
Plan make_plan(PlanContext& context, const FusedSgd& op);
Plan make_plan(PlanContext& context, const FusedAdam& op);
Plan make_plan(PlanContext& context, const SwiGlu& op);
Plan make_plan(PlanContext& context, const SwiGluBackward& op);
Plan make_plan(PlanContext& context, const CopyColumns& op);
Plan make_plan(PlanContext& context, const RmsNorm& op);
Plan make_plan(PlanContext& context, const RmsNormBackward& op);
Plan make_plan(PlanContext& context, const Rotary& op);
Plan make_plan(PlanContext& context, const Amax& op);
Plan make_plan(PlanContext& context, const Quantize& op);
Plan make_plan(PlanContext& context, const ScaledGemm& op);

// How many block rows a two-stage sum gets: enough to fill the card, with `rows_each` rows for each at least.
unsigned partial_sum_rows(const Gpu& gpu, unsigned block_columns, Index rows, Index rows_each);
void finish_sum(const Gpu& gpu, const float* partials, unsigned parts, const Tensor& sums);

}  // namespace ampbench::cuda
