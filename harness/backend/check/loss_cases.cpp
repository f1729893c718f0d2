#include "harness/backend/check/case_list.h"

namespace ampbench {
namespace {

void add_squared_error_case(CaseList& list, const Shape& shape, Alignment alignment) {
  list.begin("squared error " + shape_text(shape), kFp32Tolerance, alignment);
  const Tensor x = list.random(DType::f32, shape);
  const Tensor target = list.random(DType::f32, shape);
  const Tensor terms = list.output(DType::f32, {shape[0]});
  list.add(SquaredError{x, target, terms});
  list.add(WeightedSum{terms, list.output(DType::f32, {1}), 0.25F});
  list.add(SquaredErrorBackward{.x = x, .target = target, .dx = list.output_like(x), .weight = 0.25F});
  list.add(SquaredErrorBackward{.x = x,
                                .target = target,
                                .scale = list.scalar(DType::f32, 1024),
                                .dx = list.output_like(x),
                                .weight = 0.25F});
}

void add_cross_entropy_case(CaseList& list, const Shape& shape, Alignment alignment) {
  // A log-probability that rounds the other way moves its probability by several roundings.
  list.begin("cross entropy " + shape_text(shape), 4 * list.rounding_tolerance(), alignment);
  const Tensor logits = list.random(list.type, shape, 96, 100);
  const CrossEntropy forward{.logits = logits,
                             .labels = list.random(DType::i32, {shape[0]}, 0, static_cast<double>(shape[1])),
                             .log_sums = list.output(DType::f32, {shape[0]}),
                             .terms = list.output(DType::f32, {shape[0]})};
  list.add(forward);
  list.add(CrossEntropyBackward{.forward = forward, .dlogits = list.output_like(logits), .weight = 0.5F});
  list.add(CrossEntropyBackward{.forward = forward,
                                .scale = list.scalar(DType::f32, 1024),
                                .dlogits = Tensor::make(list.type, shape),
                                .weight = 0.2F});
}

// The logits' shape, then the labels' length. So few classes make labels repeat.
void add_ctc_case(CaseList& list, const Shape& size) {
  list.begin("ctc " + shape_text(size), 2e-4);
  const Tensor logits =
      list.random(list.output(DType::f32, {size[0], size[1], size[2]}, Layout::time_major), -2, 2);
  const Ctc ctc{.logits = logits,
                .labels = list.random(DType::i32, {size[0], size[3]}, 1, static_cast<double>(size[2])),
                .terms = list.output(DType::f32, {size[0]}),
                .gradients = logits.like()};
  list.add(ctc);
  list.add(ScaleGradient{.in = ctc.gradients, .out = logits.like(), .weight = 0.25F});
  list.add(ScaleGradient{
      .in = ctc.gradients, .scale = list.scalar(DType::f32, 64), .out = logits.like(), .weight = 0.25F});
}

}  // namespace

void add_loss_cases(CaseList& list) {
  for (const Shape& shape : list.some<Shape>(2, {{5, 37}, {3, 2501}, {1, 1}, {0, 4}, {40, 8}}))
    add_cross_entropy_case(list, shape, Alignment::aligned);
  if (list.depth == Depth::full) add_cross_entropy_case(list, {3, 64}, Alignment::unaligned);
  if (!list.wants_fp32_cases()) return;
  for (const Shape& size : list.some<Shape>(1, {{2, 9, 3, 3}, {3, 21, 7, 5}, {1, 1, 2, 1}}))
    add_ctc_case(list, size);
  for (const Shape& shape : list.some<Shape>(2, {{5, 37}, {3, 1100}, {1, 1}, {0, 4}, {300, 8}})) {
    add_squared_error_case(list, shape, Alignment::aligned);
  }
  if (list.depth == Depth::full) add_squared_error_case(list, {3, 64}, Alignment::unaligned);
}

}  // namespace ampbench
