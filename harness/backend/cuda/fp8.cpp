// The two passes that come before an FP8 matmul. The matmul itself is in gemm.cpp.
#include "kernels/fp8.h"

#include "harness/backend/cuda/plans.h"
#include "harness/core/error.h"

namespace ampbench::cuda {
namespace {

void require_fp8_source(const Tensor& x) {
  if (x.type != DType::f32 && x.type != DType::bf16) refuse_type(x.type, "FP8's scaling");
}

}  // namespace

Plan make_plan(PlanContext& context, const Amax& op) {
  require_fp8_source(op.x);
  const Plan clear = make_plan(context, Zero{op.largest});
  const unsigned blocks =
      std::min(streaming_grid(op.x).x, 8 * narrow(context.gpu.properties.multiProcessorCount));
  const Plan find =
      launching(context, kernels::amax_kernel(op.x.type), blocks,
                {.x = op.x.data(), .largest = op.largest.data<float>(), .count = narrow(op.x.elements())});
  return {[clear, find](std::byte* workspace) {
    clear.run(workspace);
    find.run(workspace);
  }};
}

Plan make_plan(PlanContext& context, const Quantize& op) {
  require_fp8_source(op.x);
  if (!is_aligned(op.plain) || !is_aligned(op.transposed))
    throw Unsupported("FP8 tensors must be aligned to 16 bytes");
  const Index rows = op.x.shape[0];
  const Index columns = op.x.shape[1];
  const Index tiles = ceil_div(rows, kernels::kQuantizeTile) * ceil_div(columns, kernels::kQuantizeTile);
  return launching(context, kernels::quantize_kernel(op.x.type, op.type()), narrow(tiles),
                   {.x = op.x.data(),
                    .largest = op.largest.data<float>(),
                    .plain = op.plain.data<unsigned char>(),
                    .transposed = op.transposed.data<unsigned char>(),
                    .scale = op.scale.data<float>(),
                    .rows = narrow(rows),
                    .columns = narrow(columns),
                    .padded_rows = narrow(padded_for_fp8(rows)),
                    .padded_columns = narrow(padded_for_fp8(columns))});
}

}  // namespace ampbench::cuda
