// Reference, cudnnBatchNormalizationForwardInference, ForwardTrainingEx and BackwardEx.
#include <cmath>
#include <cstring>

#include "tests/simulated_gpu/cudnn/view.h"

namespace ampbench::simulated {
namespace {

// Made up. As in cuDNN, only the persistent mode needs either.
std::size_t norm_workspace(cudnnBatchNormMode_t mode) {
  return mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT ? 1024 : 0;
}
std::size_t norm_reserve(cudnnBatchNormMode_t mode) {
  return mode == CUDNN_BATCHNORM_SPATIAL_PERSISTENT ? 16 : 0;
}
constexpr std::uint32_t kNormStamp = 0xba7c4001;

void require_plain_norm(cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops) {
  require_handle(handle);
  require_simulated(mode != CUDNN_BATCHNORM_PER_ACTIVATION && ops == CUDNN_BATCHNORM_OPS_BN,
                    "this kind of batch norm");
}

cudnnStatus_t norm_size(cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops,
                        std::size_t answer, size_t* bytes) {
  return cudnn_call([&] {
    require_plain_norm(handle, mode, ops);
    *bytes = answer;
  });
}

// Channels first, so that each channel's values lie together once read.
View by_channel(cudnnTensorDescriptor_t descriptor, const void* data) {
  const View view = device_view(descriptor, data);
  require_simulated(view.extents.size() == 4, "batch norm of five axes");
  return view.permuted({1, 0, 2, 3});
}

View like_input(const View& x, cudnnTensorDescriptor_t descriptor, const void* data) {
  View view = by_channel(descriptor, data);
  require_param(view.type == x.type && view.extents == x.extents,
                "batch norm's tensors differ in shape or type");
  return view;
}

View per_channel(const View& x, cudnnTensorDescriptor_t descriptor, const void* data) {
  View view = device_view(descriptor, data);
  require_param(view.type == CUDA_R_32F && view.extents == Extents{1, x.extents[0], 1, 1},
                "batch norm's parameters are not FP32 and 1xCx1x1");
  return view;
}

Floats normalised(Floats x, const Floats& mean, const Floats& inverse_deviation) {
  const std::size_t count = x.size() / mean.size();
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = (x[i] - mean[i / count]) * inverse_deviation[i / count];
  return x;
}

Floats scaled_and_shifted(Floats x, const Floats& scale, const Floats& bias) {
  const std::size_t count = x.size() / scale.size();
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = x[i] * scale[i / count] + bias[i / count];
  return x;
}

Floats inverse_deviations(Floats variance, double epsilon) {
  for (float& value : variance) value = static_cast<float>(1 / std::sqrt(value + epsilon));
  return variance;
}

template <class Term>
Floats channel_sums(std::size_t channels, std::size_t count, double factor, const Term& term) {
  Floats sums(channels);
  for (std::size_t c = 0; c < channels; ++c) {
    double sum = 0;
    for (std::size_t i = c * count; i < (c + 1) * count; ++i) sum += term(c, i);
    sums[c] = static_cast<float>(sum * factor);
  }
  return sums;
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops,
    cudnnActivationDescriptor_t /*activation*/, cudnnTensorDescriptor_t /*x*/, size_t* bytes) {
  return norm_size(handle, mode, ops, norm_reserve(mode), bytes);
}

cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops, cudnnTensorDescriptor_t /*x*/,
    cudnnTensorDescriptor_t /*z*/, cudnnTensorDescriptor_t /*y*/, cudnnTensorDescriptor_t /*channels*/,
    cudnnActivationDescriptor_t /*activation*/, size_t* bytes) {
  return norm_size(handle, mode, ops, norm_workspace(mode), bytes);
}

cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops, cudnnTensorDescriptor_t /*x*/,
    cudnnTensorDescriptor_t /*y*/, cudnnTensorDescriptor_t /*dy*/, cudnnTensorDescriptor_t /*dz*/,
    cudnnTensorDescriptor_t /*dx*/, cudnnTensorDescriptor_t /*channels*/,
    cudnnActivationDescriptor_t /*activation*/, size_t* bytes) {
  return norm_size(handle, mode, ops, 2 * norm_workspace(mode), bytes);
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void* alpha, const void* beta,
    cudnnTensorDescriptor_t x_descriptor, const void* x_data, cudnnTensorDescriptor_t y_descriptor,
    void* y_data, cudnnTensorDescriptor_t channels, const void* scale_data, const void* bias_data,
    const void* mean_data, const void* variance_data, double epsilon) {
  return cudnn_call([&] {
    require_plain_norm(handle, mode, CUDNN_BATCHNORM_OPS_BN);
    require_param(epsilon >= CUDNN_BN_MIN_EPSILON, "a negative epsilon");
    const View x = by_channel(x_descriptor, x_data);
    const View y = like_input(x, y_descriptor, y_data);
    const View scale = per_channel(x, channels, scale_data);
    const View bias = per_channel(x, channels, bias_data);
    const View mean = per_channel(x, channels, mean_data);
    const View variance = per_channel(x, channels, variance_data);
    enqueue_on(handle, name_of_kernel(CudnnKernel::norm_inference), {}, [=, blend = blend_of(alpha, beta)] {
      const Floats unit = normalised(x.read(), mean.read(), inverse_deviations(variance.read(), epsilon));
      y.write(scaled_and_shifted(unit, scale.read(), bias.read()), blend);
    });
  });
}

cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops, const void* alpha,
    const void* beta, cudnnTensorDescriptor_t x_descriptor, const void* x_data,
    cudnnTensorDescriptor_t /*z_descriptor*/, const void* /*z*/, cudnnTensorDescriptor_t y_descriptor,
    void* y_data, cudnnTensorDescriptor_t channels, const void* scale_data, const void* bias_data,
    double factor, void* running_mean_data, void* running_variance_data, double epsilon,
    void* saved_mean_data, void* saved_inverse_data, cudnnActivationDescriptor_t /*activation*/,
    void* workspace, size_t workspace_bytes, void* reserve, size_t reserve_bytes) {
  return cudnn_call([&] {
    require_plain_norm(handle, mode, ops);
    require_param(epsilon >= CUDNN_BN_MIN_EPSILON, "a negative epsilon");
    require_simulated(running_mean_data != nullptr && saved_mean_data != nullptr,
                      "batch norm that keeps no statistics");
    require_space({workspace, workspace_bytes}, norm_workspace(mode));
    require_space({reserve, reserve_bytes}, norm_reserve(mode));
    const View x = by_channel(x_descriptor, x_data);
    const View y = like_input(x, y_descriptor, y_data);
    const View scale = per_channel(x, channels, scale_data);
    const View bias = per_channel(x, channels, bias_data);
    const View running_mean = per_channel(x, channels, running_mean_data);
    const View running_variance = per_channel(x, channels, running_variance_data);
    const View saved_mean = per_channel(x, channels, saved_mean_data);
    const View saved_inverse = per_channel(x, channels, saved_inverse_data);
    enqueue_on(handle, name_of_kernel(CudnnKernel::norm), {workspace, workspace_bytes},
               [=, blend = blend_of(alpha, beta)] {
                 const Floats in = x.read();
                 const std::size_t width = x.extents[0];
                 const std::size_t count = in.size() / width;
                 const auto n = static_cast<double>(count);
                 const Floats mean = channel_sums(width, count, 1 / n, [&](auto, auto i) { return in[i]; });
                 const Floats variance = channel_sums(width, count, 1 / n, [&](auto c, auto i) {
                   return (in[i] - mean[c]) * (in[i] - mean[c]);
                 });
                 const Floats inverse = inverse_deviations(variance, epsilon);
                 y.write(scaled_and_shifted(normalised(in, mean, inverse), scale.read(), bias.read()), blend);
                 saved_mean.write(mean);
                 saved_inverse.write(inverse);
                 const auto old_share = static_cast<float>(1 - factor);
                 running_mean.write(mean, {static_cast<float>(factor), old_share});
                 // The reference does not say so, but PyTorch relies on this one being unbiased.
                 running_variance.write(variance, {static_cast<float>(factor * n / (n - 1)), old_share});
                 if (norm_reserve(mode) > 0) std::memcpy(reserve, &kNormStamp, sizeof kNormStamp);
               });
  });
}

cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t ops, const void* data_alpha,
    const void* data_beta, const void* parameter_alpha, const void* parameter_beta,
    cudnnTensorDescriptor_t x_descriptor, const void* x_data, cudnnTensorDescriptor_t /*y_descriptor*/,
    const void* /*y*/, cudnnTensorDescriptor_t dy_descriptor, const void* dy_data,
    cudnnTensorDescriptor_t /*dz_descriptor*/, void* /*dz*/, cudnnTensorDescriptor_t dx_descriptor,
    void* dx_data, cudnnTensorDescriptor_t channels, const void* scale_data, const void* /*bias*/,
    void* dscale_data, void* dbias_data, double epsilon, const void* saved_mean_data,
    const void* saved_inverse_data, cudnnActivationDescriptor_t /*activation*/, void* workspace,
    size_t workspace_bytes, void* reserve, size_t reserve_bytes) {
  return cudnn_call([&] {
    require_plain_norm(handle, mode, ops);
    require_param(epsilon >= CUDNN_BN_MIN_EPSILON, "a negative epsilon");
    require_simulated(saved_mean_data != nullptr, "batch norm that keeps no statistics");
    require_space({workspace, workspace_bytes}, 2 * norm_workspace(mode));
    require_space({reserve, reserve_bytes}, norm_reserve(mode));
    const View x = by_channel(x_descriptor, x_data);
    const View dy = like_input(x, dy_descriptor, dy_data);
    const View dx = like_input(x, dx_descriptor, dx_data);
    const View scale = per_channel(x, channels, scale_data);
    const View dscale = per_channel(x, channels, dscale_data);
    const View dbias = per_channel(x, channels, dbias_data);
    const View saved_mean = per_channel(x, channels, saved_mean_data);
    const View saved_inverse = per_channel(x, channels, saved_inverse_data);
    const Blend data_blend = blend_of(data_alpha, data_beta);
    const Blend parameter_blend = blend_of(parameter_alpha, parameter_beta);
    enqueue_on(handle, name_of_kernel(CudnnKernel::norm_backward), {workspace, workspace_bytes}, [=] {
      if (!holds_on_device(
              norm_reserve(mode) == 0 || std::memcmp(reserve, &kNormStamp, sizeof kNormStamp) == 0,
              "batch norm's reserve is not as its forward left it"))
        return;
      const Floats inverse = saved_inverse.read();
      const Floats unit = normalised(x.read(), saved_mean.read(), inverse);
      const Floats gain = scale.read();
      Floats d = dy.read();
      const std::size_t count = d.size() / gain.size();
      const Floats sums = channel_sums(gain.size(), count, 1, [&](auto, auto i) { return d[i]; });
      const Floats products =
          channel_sums(gain.size(), count, 1, [&](auto, auto i) { return d[i] * unit[i]; });
      for (std::size_t i = 0; i < d.size(); ++i) {
        const std::size_t c = i / count;
        d[i] = gain[c] * inverse[c] * (d[i] - (sums[c] + unit[i] * products[c]) / static_cast<float>(count));
      }
      dx.write(d, data_blend);
      dscale.write(products, parameter_blend);
      dbias.write(sums, parameter_blend);
    });
  });
}

}  // extern "C"
}  // namespace ampbench::simulated
