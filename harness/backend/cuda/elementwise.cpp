#include "kernels/elementwise.h"

#include <algorithm>

#include "harness/backend/cuda/plans.h"
#include "kernels/channels.h"
#include "kernels/fp8.h"
#include "kernels/transpose.h"

namespace ampbench::cuda {
namespace {

Plan mapping(const PlanContext& context, kernels::Kernel<kernels::MapArgs> kernel, const Tensor& out,
             const Tensor& a, const Tensor& b = {}) {
  // The narrowest operand sets the vector's width.
  const Tensor& last = b ? b : a;
  return launching(context, kernel, streaming_grid(size_of(last.type) < size_of(out.type) ? last : out),
                   {.out = out.data(), .a = a.data(), .b = b.data(), .count = narrow(out.elements())});
}

}  // namespace

Plan make_plan(PlanContext& context, const Zero& op) {
  return {[&gpu = context.gpu, data = op.out.data(), bytes = op.out.bytes()](std::byte*) {
    if (bytes > 0) check(cudaMemsetAsync(data, 0, bytes, gpu.stream.get()), "clearing a tensor");
  }};
}

Plan make_plan(PlanContext& context, const Uniform& op) {
  const AxisSwap swap = axis_swap(op.out.shape, op.out.layout);
  const auto pick = is_fp8(op.out.type) ? kernels::uniform_fp8_kernel : kernels::uniform_kernel;
  return launching(context, pick(op.out.type), streaming_grid(op.out),
                   {.out = op.out.data(),
                    .count = narrow(op.out.elements()),
                    .first = narrow(swap.first),
                    .second = narrow(swap.second),
                    .inner = narrow(swap.inner),
                    .key = op.key,
                    .low = op.low,
                    .high = op.high});
}

Plan make_plan(PlanContext& context, const Cast& op) {
  return mapping(context, kernels::cast_kernel(op.in.type, op.out.type), op.out, op.in);
}

Plan make_plan(PlanContext& context, const Add& op) {
  return mapping(context, kernels::add_kernel(op.a.type, op.b.type), op.out, op.a, op.b);
}

Plan make_plan(PlanContext& context, const Activation& op) {
  return mapping(context, kernels::activation_kernel(op.kind, op.x.type), op.y, op.x);
}

Plan make_plan(PlanContext& context, const ActivationBackward& op) {
  return mapping(context, kernels::activation_backward_kernel(op.kind, op.x.type), op.dx, op.x, op.dy);
}

Plan make_plan(PlanContext& context, const AddBias& op) {
  return launching(context, kernels::add_bias_kernel(op.x.type), streaming_grid(op.x),
                   {.y = op.y.data(),
                    .x = op.x.data(),
                    .bias = op.bias.data(),
                    .count = narrow(op.x.elements()),
                    .channels = narrow(op.x.shape[1]),
                    .inner = narrow(op.x.shape[2])});
}

Plan make_plan(PlanContext& context, const Dropout& op) {
  return {[&gpu = context.gpu, op, kernel = kernels::dropout_kernel(op.x.type),
           grid = streaming_grid(op.x)](std::byte*) {
    launch(gpu, kernel, grid,
           {.y = op.y.data(),
            .x = op.x.data(),
            .step = op.step.data<unsigned>(),
            .count = narrow(op.x.elements()),
            .key = op.key,
            .probability = op.probability * *op.active});
  }};
}

Plan make_plan(PlanContext& context, const Transpose& op) {
  const Shape& shape = op.in.shape;
  const auto size = static_cast<unsigned>(size_of(op.in.type));
  if (size != 2 && size != 4) refuse_type(op.in.type, "the transpose kernel");
  kernels::TransposeArgs args{.in = op.in.data(),
                              .out = op.out.data(),
                              .outer = narrow(shape[0]),
                              .first = narrow(shape[1]),
                              .second = narrow(shape[2]),
                              .inner = narrow(shape[3])};
  // A thin matrix, such as an image's three channels, would leave most of each tile empty.
  if (args.inner == 1 && std::min(args.first, args.second) >= 16) {
    const Index tiles =
        shape[0] * ceil_div(shape[1], kernels::kTransposeTile) * ceil_div(shape[2], kernels::kTransposeTile);
    return launching(context, kernels::tile_transpose_kernel(size), narrow(tiles), args);
  }
  const bool vectors = is_aligned(op.in) && is_aligned(op.out) && args.inner % (16 / size) == 0;
  if (vectors) args.inner /= 16 / size;
  return launching(context, kernels::gather_transpose_kernel(vectors ? 16 : size), streaming_grid(op.in),
                   args);
}

Plan make_plan(PlanContext& context, const CopyColumns& op) {
  const auto size = static_cast<Index>(size_of(op.in.type));
  if (size != 2 && size != 4) refuse_type(op.in.type, "the kernel that copies columns");
  const Index width = kernels::vector_width(op.in.type);
  const bool vectors = is_aligned(op.in) && is_aligned(op.out) && is_aligned(op.prefix) &&
                       op.offset % width == 0 && op.in.shape[1] % width == 0 && op.out.shape[1] % width == 0;
  const Index unit = vectors ? width : 1;
  return launching(context, kernels::copy_columns_kernel(narrow(unit * size)), streaming_grid(op.out),
                   {.in = op.in.data(),
                    .prefix = op.prefix.data(),
                    .out = op.out.data(),
                    .count = narrow(op.out.elements() / unit),
                    .in_width = narrow(op.in.shape[1] / unit),
                    .out_width = narrow(op.out.shape[1] / unit),
                    .offset = static_cast<int>(op.offset / unit)});
}

void finish_sum(const Gpu& gpu, const float* partials, unsigned parts, const Tensor& sums) {
  launch(gpu, kernels::finish_sum_kernel(sums.type), narrow(ceil_div(sums.elements(), kernels::kWarp)),
         {.partials = partials, .sums = sums.data(), .parts = parts, .channels = narrow(sums.elements())});
}

unsigned partial_sum_rows(const Gpu& gpu, unsigned block_columns, Index rows, Index rows_each) {
  const Index to_fill = ceil_div(Index{gpu.properties.multiProcessorCount} * 8, block_columns);
  return narrow(std::clamp<Index>(rows / rows_each, 1, to_fill));
}

Plan make_plan(PlanContext& context, const ChannelSum& op) {
  const DType type = op.x.type;
  const Index channels = op.x.shape[1];
  const bool columns = op.x.shape[2] == 1;
  const bool vectors = is_aligned(op.x) && channels % kernels::vector_width(type) == 0;
  const Index channels_in_block = columns ? kernels::kWarp * (vectors ? kernels::vector_width(type) : 1) : 1;
  dim3 grid(narrow(ceil_div(channels, channels_in_block)));
  grid.y = partial_sum_rows(context.gpu, grid.x, op.x.shape[0], columns ? 32 : 1);
  const auto first_stage =
      columns ? kernels::column_sum_kernel(type, vectors) : kernels::plane_sum_kernel(type);
  const auto run = [&gpu = context.gpu, op, grid, first_stage, channels](std::byte* workspace) {
    auto* partials = reinterpret_cast<float*>(workspace);
    launch(gpu, first_stage, grid,
           {.x = op.x.data(),
            .partials = partials,
            .outer = narrow(op.x.shape[0]),
            .channels = narrow(channels),
            .inner = narrow(op.x.shape[2])});
    finish_sum(gpu, partials, grid.y, op.sums);
  };
  return {run, sizeof(float) * grid.y * narrow(channels)};
}

}  // namespace ampbench::cuda
