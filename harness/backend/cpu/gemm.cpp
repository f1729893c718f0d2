#include "harness/backend/cpu/onednn.h"
#include "harness/backend/cpu/plans.h"

namespace ampbench::cpu {
namespace {

dnnl::memory::desc describe_matrix(DType type, Index batch, Index rows, Index columns, bool transposed) {
  Shape shape{rows, columns};
  Shape strides = transposed ? Shape{1, rows} : Shape{columns, 1};
  if (batch > 1) {
    shape.insert(shape.begin(), batch);
    strides.insert(strides.begin(), rows * columns);
  }
  return describe(type, shape, strides);
}

}  // namespace

Plan make_plan(const Gemm& op) {
  const DType type = compute_type(op.c.type);
  const auto a = describe_matrix(type, op.batch(), op.m(), op.k(), op.transpose_a);
  const auto b = describe_matrix(type, op.batch(), op.k(), op.n(), op.transpose_b);
  const auto c = describe_matrix(type, op.batch(), op.m(), op.n(), /*transposed=*/false);
  const auto bias =
      op.bias ? describe_matrix(type, 1, 1, op.n(), /*transposed=*/false) : dnnl::memory::desc();
  dnnl::primitive_attr attributes = user_scratchpad();
  if (op.alpha != 1) {
#if DNNL_VERSION_MAJOR >= 3
    dnnl::post_ops scaling;
    scaling.append_eltwise(dnnl::algorithm::eltwise_linear, op.alpha, 0);
    attributes.set_post_ops(scaling);
#else
    attributes.set_output_scales(0, {op.alpha});
#endif
  }
  const auto description = describe_primitive<dnnl::matmul>(attributes, a, b, bias, c);
  Staging staging(type);
  const BoundPrimitive matmul(description,
                              {{DNNL_ARG_SRC, a, staging.input(op.a)},
                               {DNNL_ARG_WEIGHTS, b, staging.input(op.b)},
                               {DNNL_ARG_BIAS, bias, staging.input(op.bias)},
                               {DNNL_ARG_DST, c, staging.output(op.c)}},
                              staging);
  return staging.plan(matmul, description.impl_info_str());
}

}  // namespace ampbench::cpu
