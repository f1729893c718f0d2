// Operations that pair the two halves of a row, or of a head.
#include "kernels/halves.h"

#include "harness/backend/cuda/plans.h"

namespace ampbench::cuda {

Plan make_plan(PlanContext& context, const SwiGlu& op) {
  return launching(context, kernels::swiglu_kernel(op.x.type), streaming_grid(op.y),
                   {.out = op.y.data(),
                    .x = op.x.data(),
                    .pairs = narrow(op.y.elements()),
                    .half = narrow(op.y.shape[1])});
}

Plan make_plan(PlanContext& context, const SwiGluBackward& op) {
  return launching(context, kernels::swiglu_backward_kernel(op.x.type), streaming_grid(op.dy),
                   {.out = op.dx.data(),
                    .x = op.x.data(),
                    .dy = op.dy.data(),
                    .pairs = narrow(op.dy.elements()),
                    .half = narrow(op.dy.shape[1])});
}

Plan make_plan(PlanContext& context, const Rotary& op) {
  // One for all layers, so that it stays in the cache.
  Buffer& table = context.rotary_tables[{op.x.shape[1], op.head_size, op.base, op.turns_back}];
  if (!table) {
    const std::vector<float> values = op.table();
    table = context.gpu.device_copy(values.data(), values.size() * sizeof(float));
    context.held_bytes += values.size() * sizeof(float);
  }
  const Index pairs = op.x.elements() / 2;
  return launching(context, kernels::rotary_kernel(op.x.type), streaming_grid(op.x.view({pairs})),
                   {.y = op.y.data(),
                    .x = op.x.data(),
                    .table = reinterpret_cast<const float*>(table.get()),
                    .pairs = narrow(pairs),
                    .half = narrow(op.head_size / 2),
                    .steps = narrow(op.x.shape[1]),
                    .heads = narrow(op.x.shape[2] / op.head_size),
                    .turned_heads = narrow(op.turned_heads)});
}

}  // namespace ampbench::cuda
