// Reference, cudnnPoolingForward and cudnnPoolingBackward.
#include <array>
#include <cmath>

#include "tests/simulated_gpu/cudnn/view.h"

namespace ampbench::simulated {
namespace {

class PoolingWindows {
 public:
  PoolingWindows(cudnnPoolingDescriptor_t pooling, cudnnTensorDescriptor_t x, const View& y)
      : in_(view_of(x).extents), out_(y.extents) {
    int rank = 0;
    pass_on(cudnnGetPoolingNdDescriptor(pooling, 2, &mode_, &nan_, &rank, size_.data(), padding_.data(),
                                        stride_.data()));
    require_simulated(rank == 2 && in_.size() == 4, "pooling over three axes");
    std::array<int, 4> expected{};
    pass_on(cudnnGetPoolingNdForwardOutputDim(pooling, x, 4, expected.data()));
    require_param(Extents(expected.begin(), expected.end()) == out_ && view_of(x).type == y.type,
                  "a pooling output of the wrong shape or type");
  }

  // Calls use(output, input, weight) for each input that an output is made from.
  template <class Use>
  void for_each_term(const Floats& x, const Use& use) const {
    Extents inside;
    for (std::int64_t output = 0; output < product_of(out_); ++output) {
      find_inputs(output, inside);
      if (mode_ == CUDNN_POOLING_MAX || mode_ == CUDNN_POOLING_MAX_DETERMINISTIC) {
        use(output, largest(x, inside), 1.0F);
        continue;
      }
      const bool padded = mode_ == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
      const auto count = static_cast<float>(padded ? std::int64_t{size_[0]} * size_[1] : std::ssize(inside));
      for (const std::int64_t input : inside) use(output, input, 1 / count);
    }
  }

 private:
  void find_inputs(std::int64_t output, Extents& inside) const {
    const std::int64_t plane = output / (out_[2] * out_[3]);
    const std::int64_t top = output / out_[3] % out_[2] * stride_[0] - padding_[0];
    const std::int64_t left = output % out_[3] * stride_[1] - padding_[1];
    inside.clear();
    for (std::int64_t h = top; h < top + size_[0]; ++h) {
      for (std::int64_t w = left; w < left + size_[1]; ++w) {
        if (h >= 0 && h < in_[2] && w >= 0 && w < in_[3]) inside.push_back((plane * in_[2] + h) * in_[3] + w);
      }
    }
  }

  [[nodiscard]] std::int64_t largest(const Floats& x, const Extents& inside) const {
    std::int64_t best = inside.at(0);
    for (const std::int64_t input : inside) {
      if (x[input] > x[best] || std::isnan(nan_ == CUDNN_PROPAGATE_NAN ? x[input] : x[best])) best = input;
    }
    return best;
  }

  Extents in_, out_;
  cudnnPoolingMode_t mode_{};
  cudnnNanPropagation_t nan_{};
  std::array<int, 2> size_{}, padding_{}, stride_{};
};

}  // namespace

extern "C" {

cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling, const void* alpha,
                                  cudnnTensorDescriptor_t x_descriptor, const void* x_data, const void* beta,
                                  cudnnTensorDescriptor_t y_descriptor, void* y_data) {
  return cudnn_call([&] {
    const View x = device_view(x_descriptor, x_data);
    const View y = device_view(y_descriptor, y_data);
    enqueue_on(handle, name_of_kernel(CudnnKernel::pooling), {},
               [x, y, windows = PoolingWindows(pooling, x_descriptor, y), blend = blend_of(alpha, beta)] {
                 const Floats in = x.read();
                 Floats out(product_of(y.extents));
                 windows.for_each_term(
                     in, [&](auto output, auto input, float weight) { out[output] += weight * in[input]; });
                 y.write(out, blend);
               });
  });
}

cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling, const void* alpha,
                                   cudnnTensorDescriptor_t y_descriptor, const void* y_data,
                                   cudnnTensorDescriptor_t dy_descriptor, const void* dy_data,
                                   cudnnTensorDescriptor_t x_descriptor, const void* x_data, const void* beta,
                                   cudnnTensorDescriptor_t dx_descriptor, void* dx_data) {
  return cudnn_call([&] {
    const View x = device_view(x_descriptor, x_data);
    const View y = device_view(y_descriptor, y_data);
    const View dx = device_view(dx_descriptor, dx_data);
    const View dy = device_view(dy_descriptor, dy_data);
    require_param(x.is_laid_out_as(dx) && y.is_laid_out_as(dy), "a gradient laid out unlike its tensor");
    enqueue_on(
        handle, name_of_kernel(CudnnKernel::pooling_backward), {},
        [x, dx, dy, windows = PoolingWindows(pooling, x_descriptor, y), blend = blend_of(alpha, beta)] {
          const Floats in = dy.read();
          Floats out(product_of(x.extents));
          windows.for_each_term(
              x.read(), [&](auto output, auto input, float weight) { out[input] += weight * in[output]; });
          dx.write(out, blend);
        });
  });
}

}  // extern "C"
}  // namespace ampbench::simulated
