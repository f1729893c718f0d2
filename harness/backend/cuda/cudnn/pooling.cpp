#include "harness/backend/cuda/cudnn/cudnn_plans.h"

namespace ampbench::cuda {
namespace {

struct PoolingDescriptors {
  Owned<cudnnTensorDescriptor_t> x, y;
  Owned<cudnnPoolingDescriptor_t> pooling;

  explicit PoolingDescriptors(const Pooling& op)
      : x(tensor_descriptor(op.x)),
        y(tensor_descriptor(op.y)),
        pooling(
            make_owned("describing pooling", cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor)) {
    const auto ints = [](const Shape& pair) {
      return std::array{static_cast<int>(pair[0]), static_cast<int>(pair[1])};
    };
    // NaN must pass, or an overflow could hide from the scaler.
    check(cudnnSetPoolingNdDescriptor(
              pooling.get(), op.maximum ? CUDNN_POOLING_MAX : CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING,
              CUDNN_PROPAGATE_NAN, 2, ints(op.window.size).data(), ints(op.window.padding).data(),
              ints(op.window.stride).data()),
          "describing pooling");
  }
};

}  // namespace

Plan make_plan(CudnnContext& context, const Pooling& op) {
  const auto run = [handle = context.target.handle, op, d = PoolingDescriptors(op)](std::byte*) {
    check(cudnnPoolingForward(handle, d.pooling.get(), &kAll, d.x.get(), op.x.data(), &kNone, d.y.get(),
                              op.y.data()),
          "pooling");
  };
  return {run, 0, "cudnnPoolingForward"};
}

Plan make_plan(CudnnContext& context, const PoolingBackward& op) {
  const auto run = [handle = context.target.handle, op, d = PoolingDescriptors(op.forward)](std::byte*) {
    check(cudnnPoolingBackward(handle, d.pooling.get(), &kAll, d.y.get(), op.forward.y.data(), d.y.get(),
                               op.dy.data(), d.x.get(), op.forward.x.data(), &kNone, d.x.get(), op.dx.data()),
          "running pooling's backward");
  };
  return {run, 0, "cudnnPoolingBackward"};
}

}  // namespace ampbench::cuda
