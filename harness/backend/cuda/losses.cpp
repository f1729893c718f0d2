#include "kernels/losses.h"

#include "harness/backend/cuda/plans.h"
#include "kernels/softmax.h"

namespace ampbench::cuda {

Plan make_plan(PlanContext& context, const SquaredError& op) {
  return launching(context, kernels::squared_error_kernel(), narrow(op.x.shape[0]),
                   {.x = op.x.data<float>(),
                    .target = op.target.data<float>(),
                    .terms = op.terms.data<float>(),
                    .width = narrow(op.x.shape[1])});
}

Plan make_plan(PlanContext& context, const SquaredErrorBackward& op) {
  return launching(context, kernels::squared_error_backward_kernel(), streaming_grid(op.x),
                   {.x = op.x.data<float>(),
                    .target = op.target.data<float>(),
                    .scale = op.scale.data<float>(),
                    .dx = op.dx.data<float>(),
                    .count = narrow(op.x.elements()),
                    .weight = op.weight});
}

Plan make_plan(PlanContext& context, const CrossEntropy& op) {
  return launching(context, kernels::cross_entropy_kernel(op.logits.type), narrow(op.logits.shape[0]),
                   {.logits = op.logits.data(),
                    .labels = op.labels.data<int>(),
                    .log_sums = op.log_sums.data<float>(),
                    .terms = op.terms.data<float>(),
                    .dlogits = nullptr,
                    .scale = nullptr,
                    .classes = narrow(op.logits.shape[1]),
                    .weight = 0});
}

Plan make_plan(PlanContext& context, const CrossEntropyBackward& op) {
  const CrossEntropy& forward = op.forward;
  return launching(context, kernels::cross_entropy_backward_kernel(op.dlogits.type),
                   narrow(op.dlogits.shape[0]),
                   {.logits = forward.logits.data(),
                    .labels = forward.labels.data<int>(),
                    .log_sums = forward.log_sums.data<float>(),
                    .terms = nullptr,
                    .dlogits = op.dlogits.data(),
                    .scale = op.scale.data<float>(),
                    .classes = narrow(op.dlogits.shape[1]),
                    .weight = op.weight});
}

Plan make_plan(PlanContext& context, const ScaleGradient& op) {
  return launching(context, kernels::scale_gradient_kernel(), streaming_grid(op.in),
                   {.in = op.in.data<float>(),
                    .scale = op.scale.data<float>(),
                    .out = op.out.data<float>(),
                    .count = narrow(op.in.elements()),
                    .weight = op.weight});
}

Plan make_plan(PlanContext& context, const WeightedSum& op) {
  return launching(context, kernels::total_kernel(), 1,
                   {.terms = op.terms.data<float>(),
                    .total = op.total.data<float>(),
                    .count = narrow(op.terms.elements()),
                    .weight = op.weight,
                    .root = false});
}

}  // namespace ampbench::cuda
