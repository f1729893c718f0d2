#include "harness/backend/cpu/onednn.h"
#include "harness/backend/cpu/plans.h"

namespace ampbench::cpu {
namespace {

// The arguments that forward and backward share, in this oneDNN's order.
template <class Describe>
auto with_pooling_arguments(const Pooling& op, const Describe& describe_with) {
  const DType type = compute_type(op.x.type);
  const auto algorithm =
      op.maximum ? dnnl::algorithm::pooling_max : dnnl::algorithm::pooling_avg_include_padding;
  const Window& window = op.window;
  return describe_with(algorithm, describe(type, op.x), describe(type, op.y), window.stride, window.size,
#if DNNL_VERSION_MAJOR >= 3
                       Shape{0, 0},
#endif
                       window.padding, window.padding);
}

dnnl::pooling_forward::primitive_desc describe_pooling(const Pooling& op) {
  return with_pooling_arguments(op, [&](const auto&... arguments) {
    return describe_primitive<dnnl::pooling_forward>(user_scratchpad(), forward_kind(op.reserve),
                                                     arguments...);
  });
}

}  // namespace

std::size_t reserve_bytes(const Pooling& op) { return describe_pooling(op).workspace_desc().get_size(); }

Plan make_plan(const Pooling& op) {
  const auto forward = describe_pooling(op);
  Staging staging(compute_type(op.x.type));
  const BoundPrimitive pool(forward,
                            {{DNNL_ARG_SRC, forward.src_desc(), staging.input(op.x)},
                             {DNNL_ARG_DST, forward.dst_desc(), staging.output(op.y)},
                             {DNNL_ARG_WORKSPACE, forward.workspace_desc(), staging.output(op.reserve)}},
                            staging);
  return staging.plan(pool, forward.impl_info_str());
}

Plan make_plan(const PoolingBackward& op) {
  const auto forward = describe_pooling(op.forward);
  const auto backward = with_pooling_arguments(op.forward, [&](const auto&... arguments) {
    return describe_backward<dnnl::pooling_backward>(forward, arguments...);
  });
  Staging staging(compute_type(op.dy.type));
  const BoundPrimitive unpool(
      backward,
      {{DNNL_ARG_DIFF_DST, forward.dst_desc(), staging.input(op.dy)},
       {DNNL_ARG_WORKSPACE, forward.workspace_desc(), staging.input(op.forward.reserve)},
       {DNNL_ARG_DIFF_SRC, forward.src_desc(), staging.output(op.dx)}},
      staging);
  return staging.plan(unpool, backward.impl_info_str());
}

}  // namespace ampbench::cpu
