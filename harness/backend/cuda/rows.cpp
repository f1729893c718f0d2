// Operations that give each row a warp: norms, softmax and embeddings.
#include "harness/backend/cuda/plans.h"
#include "kernels/channels.h"
#include "kernels/embedding.h"
#include "kernels/layer_norm.h"
#include "kernels/softmax.h"

namespace ampbench::cuda {
namespace {

dim3 warp_grid(Index rows) { return {narrow(ceil_div(rows, kernels::kRowsInBlock))}; }

kernels::RmsNormArgs rms_norm_args(const RmsNorm& op, const Tensor& out) {
  return {.x = op.x.data<float>(),
          .weight = op.weight.data<float>(),
          .inverses = op.inverses.data<float>(),
          .out = out.data<float>(),
          .rows = narrow(op.x.shape[0]),
          .width = narrow(op.x.shape[1]),
          .eps = op.eps};
}

kernels::SoftmaxArgs softmax_args(const Tensor& out, const Tensor& in, const Tensor& dy,
                                  const ScoreMask& mask) {
  return {.out = out.data(),
          .in = in.data(),
          .dy = dy.data(),
          .rows = narrow(in.shape[0] * in.shape[1]),
          .matrix_rows = narrow(in.shape[1]),
          .keys = narrow(in.shape[2]),
          .causal = mask.causal,
          .group = narrow(mask.group)};
}

}  // namespace

Plan make_plan(PlanContext& context, const LayerNorm& op) {
  return launching(context, kernels::layer_norm_kernel(), warp_grid(op.x.shape[0]),
                   {.x = op.x.data<float>(),
                    .weight = op.weight.data<float>(),
                    .bias = op.bias.data<float>(),
                    .y = op.y.data<float>(),
                    .statistics = op.statistics.data<float>(),
                    .rows = narrow(op.x.shape[0]),
                    .width = narrow(op.x.shape[1]),
                    .eps = op.eps});
}

Plan make_plan(PlanContext& context, const LayerNormBackward& op) {
  const Index rows = op.dy.shape[0];
  const unsigned width = narrow(op.dy.shape[1]);
  const bool vectors = is_aligned(op.forward.x) && is_aligned(op.dy) && width % 4 == 0;
  dim3 grid(narrow(ceil_div(width, Index{kernels::kWarp} * (vectors ? 4 : 1))));
  grid.y = partial_sum_rows(context.gpu, grid.x, rows, 32);
  const std::size_t partials = std::size_t{grid.y} * width;
  const auto run = [&gpu = context.gpu, op, rows, width, vectors, grid, partials](std::byte* workspace) {
    auto* sums = reinterpret_cast<float*>(workspace);
    const kernels::LayerNormBackwardArgs args{.x = op.forward.x.data<float>(),
                                              .weight = op.forward.weight.data<float>(),
                                              .statistics = op.forward.statistics.data<float>(),
                                              .dy = op.dy.data<float>(),
                                              .dx = op.dx.data<float>(),
                                              .weight_partials = sums,
                                              .bias_partials = sums + partials,
                                              .rows = narrow(rows),
                                              .width = width};
    launch(gpu, kernels::layer_norm_backward_kernel(), warp_grid(rows), args);
    launch(gpu, kernels::layer_norm_partials_kernel(vectors), grid, args);
    finish_sum(gpu, args.weight_partials, grid.y, op.dweight);
    finish_sum(gpu, args.bias_partials, grid.y, op.dbias);
  };
  return {run, 2 * partials * sizeof(float)};
}

Plan make_plan(PlanContext& context, const RmsNorm& op) {
  return launching(context, kernels::rms_norm_kernel(), warp_grid(op.x.shape[0]), rms_norm_args(op, op.y));
}

Plan make_plan(PlanContext& context, const RmsNormBackward& op) {
  kernels::RmsNormArgs args = rms_norm_args(op.forward, op.dx);
  args.dy = op.dy.data<float>();
  const bool vectors = is_aligned(op.forward.x) && is_aligned(op.dy) && args.width % 4 == 0;
  dim3 grid(narrow(ceil_div(args.width, Index{kernels::kWarp} * (vectors ? 4 : 1))));
  grid.y = partial_sum_rows(context.gpu, grid.x, args.rows, 32);
  const auto run = [&gpu = context.gpu, args, vectors, grid, dweight = op.dweight](std::byte* workspace) {
    kernels::RmsNormArgs placed = args;
    placed.weight_partials = reinterpret_cast<float*>(workspace);
    launch(gpu, kernels::rms_norm_backward_kernel(), warp_grid(args.rows), placed);
    launch(gpu, kernels::rms_norm_partials_kernel(vectors), grid, placed);
    finish_sum(gpu, placed.weight_partials, grid.y, dweight);
  };
  return {run, sizeof(float) * grid.y * args.width};
}

Plan make_plan(PlanContext& context, const Softmax& op) {
  const kernels::SoftmaxArgs args = softmax_args(op.y, op.x, {}, op.mask);
  return launching(context, kernels::softmax_kernel(op.x.type), warp_grid(args.rows), args);
}

Plan make_plan(PlanContext& context, const SoftmaxBackward& op) {
  const kernels::SoftmaxArgs args = softmax_args(op.dx, op.y, op.dy, op.mask);
  return launching(context, kernels::softmax_backward_kernel(op.y.type), warp_grid(args.rows), args);
}

Plan make_plan(PlanContext& context, const Embedding& op) {
  return launching(context, kernels::embedding_kernel(), warp_grid(op.tokens.elements()),
                   {.tokens = op.tokens.data<int>(),
                    .table = op.table.data<float>(),
                    .rows = op.y.data<float>(),
                    .count = narrow(op.tokens.elements()),
                    .width = narrow(op.table.shape[1])});
}

Plan make_plan(PlanContext& context, const EmbeddingBackward& op) {
  return launching(context, kernels::embedding_backward_kernel(), warp_grid(op.tokens.elements()),
                   {.tokens = op.tokens.data<int>(),
                    .table = op.dtable.data<float>(),
                    .rows = op.dy.data<float>(),
                    .count = narrow(op.tokens.elements()),
                    .width = narrow(op.dtable.shape[1])});
}

}  // namespace ampbench::cuda
