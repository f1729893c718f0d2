// Reference, cudnnRNNForward, cudnnRNNBackwardData_v8 and cudnnRNNBackwardWeights_v8.
#include <algorithm>
#include <array>

#include "tests/simulated_gpu/cudnn/recurrence.h"
#include "tests/simulated_gpu/doubles/elements.h"
#include "tests/simulated_gpu/doubles/memory.h"

namespace ampbench::simulated {
namespace {

// The reserve starts with the last call that used it, since the three must come in order.
enum class Stage : std::uint32_t { forward = 0x52e50001, backward_data };
struct Reserve {
  void* start;
  [[nodiscard]] Stage& stage() const { return *static_cast<Stage*>(start); }
  [[nodiscard]] float* notes() const { return static_cast<float*>(start) + 1; }
};

std::size_t rnn_reserve(const Recurrence& net) { return (1 + net.note_count()) * sizeof(float); }
std::size_t rnn_workspace(const Recurrence& net) {
  return net.steps * net.batch * net.hidden * sizeof(float);
}
std::size_t rnn_weight_bytes(const Recurrence& net) { return net.weight_count() * element_bytes(net.type); }

Recurrence recurrence_of(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn) {
  require_handle(handle);
  cudnnRNNAlgo_t algorithm{};
  cudnnRNNMode_t cell{};
  cudnnRNNBiasMode_t bias{};
  cudnnDirectionMode_t direction{};
  cudnnRNNInputMode_t input{};
  cudnnDataType_t type{};
  cudnnDataType_t sum_type{};
  cudnnMathType_t math{};
  int inputs = 0;
  int hidden = 0;
  int projection = 0;
  int layers = 0;
  cudnnDropoutDescriptor_t dropout = nullptr;
  std::uint32_t flags = 0;
  pass_on(cudnnGetRNNDescriptor_v8(rnn, &algorithm, &cell, &bias, &direction, &input, &type, &sum_type, &math,
                                   &inputs, &hidden, &projection, &layers, &dropout, &flags));
  require_simulated(algorithm == CUDNN_RNN_ALGO_STANDARD && (cell == CUDNN_GRU || cell == CUDNN_LSTM) &&
                        bias == CUDNN_RNN_DOUBLE_BIAS && input == CUDNN_LINEAR_INPUT &&
                        sum_type == CUDNN_DATA_FLOAT && math != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION &&
                        projection == hidden && layers == 1,
                    "this kind of RNN");
  // Reference, cudnnMathType_t: only FMA_MATH rules TF32 out.
  const bool tf32 = type == CUDNN_DATA_FLOAT && math != CUDNN_FMA_MATH && tf32_available();
  return {
      element_type(type), cell == CUDNN_LSTM, tf32, inputs, hidden, direction == CUDNN_BIDIRECTIONAL ? 2 : 1};
}

View sequence_view(cudnnRNNDataDescriptor_t descriptor) {
  cudnnDataType_t type{};
  cudnnRNNDataLayout_t layout{};
  int steps = 0;
  int batch = 0;
  int width = 0;
  double fill = 0;
  pass_on(cudnnGetRNNDataDescriptor(descriptor, &type, &layout, &steps, &batch, &width, 0, nullptr, &fill));
  std::vector<int> lengths(batch);
  pass_on(cudnnGetRNNDataDescriptor(descriptor, &type, &layout, &steps, &batch, &width, batch, lengths.data(),
                                    &fill));
  require_simulated(std::ranges::count(lengths, steps) == batch, "sequences of differing lengths");
  const std::int64_t row = width;
  const bool batch_major = layout == CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED;
  return {element_type(type),
          {steps, batch, width},
          {batch_major ? row : batch * row, batch_major ? steps * row : row, 1}};
}

Recurrence recurrence_over(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, cudnnRNNDataDescriptor_t x) {
  Recurrence net = recurrence_of(handle, rnn);
  net.steps = sequence_view(x).extents[0];
  net.batch = sequence_view(x).extents[1];
  return net;
}

View device_sequence(const Recurrence& net, cudnnRNNDataDescriptor_t descriptor, const void* data,
                     std::int64_t width) {
  View view = sequence_view(descriptor);
  require_param(view.type == net.type && view.extents == Extents{net.steps, net.batch, width},
                "a sequence whose shape or type is not the RNN's");
  view.data = const_cast<void*>(data);
  view.require_on_device();
  return view;
}

View weight_space(const Recurrence& net, const void* data, std::size_t bytes) {
  require_param(bytes >= rnn_weight_bytes(net), "a weight space that is too small");
  View view{net.type, {net.weight_count()}, {1}, const_cast<void*>(data)};
  view.require_on_device();
  return view;
}

// The descriptor is needed even where the states are null.
void require_state(const Recurrence& net, cudnnTensorDescriptor_t descriptor,
                   std::initializer_list<const void*> states) {
  require_param(
      view_of(descriptor)
          .is_laid_out_as(
              {net.type, {net.directions, net.batch, net.hidden}, {net.batch * net.hidden, net.hidden, 1}}),
      "an RNN's state is not packed [layers * directions, batch, hidden]");
  for (const void* state : states) require_simulated(state == nullptr, "an RNN's initial or final state");
}

void require_device_lengths(const Recurrence& net, const int* lengths) {
  require_param(
      lengths == nullptr ? cudnnGetVersion() >= 8901 : is_device_range(lengths, net.batch * sizeof(int)),
      "devSeqLengths is not in device memory");
}

void describe_weights(cudnnTensorDescriptor_t descriptor, const Recurrence& net, std::int64_t columns) {
  if (descriptor == nullptr) return;
  const cudnnDataType_t narrow = net.type == CUDA_R_16F ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16;
  const std::array extents{1, static_cast<int>(net.hidden), static_cast<int>(columns)};
  const std::array strides{extents[1] * extents[2], extents[2], 1};
  pass_on(cudnnSetTensorNdDescriptor(descriptor, net.type == CUDA_R_32F ? CUDNN_DATA_FLOAT : narrow, 3,
                                     extents.data(), strides.data()));
}

}  // namespace

extern "C" {

cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t /*descriptor*/, cudnnHandle_t handle,
                                        float dropout, void* /*states*/, size_t /*bytes*/,
                                        unsigned long long /*seed*/) {
  return cudnn_call([&] {
    require_handle(handle);
    require_simulated(dropout == 0, "cuDNN's dropout");
  });
}

cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, size_t* bytes) {
  return cudnn_call([&] { *bytes = rnn_weight_bytes(recurrence_of(handle, rnn)); });
}

cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                        cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t x,
                                        size_t* workspace_bytes, size_t* reserve_bytes) {
  return cudnn_call([&] {
    const Recurrence net = recurrence_over(handle, rnn, x);
    *workspace_bytes = rnn_workspace(net);
    *reserve_bytes = mode == CUDNN_FWD_MODE_TRAINING ? rnn_reserve(net) : 0;
  });
}

cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, int32_t pseudo_layer,
                                      size_t bytes, const void* weights, int32_t id,
                                      cudnnTensorDescriptor_t matrix_descriptor, void** matrix,
                                      cudnnTensorDescriptor_t bias_descriptor, void** bias) {
  return cudnn_call([&] {
    const Recurrence net = recurrence_of(handle, rnn);
    require_param(weights != nullptr && bytes >= rnn_weight_bytes(net),
                  "a weight space that is null or too small");
    require_param(pseudo_layer >= 0 && pseudo_layer < net.directions && id >= 0 && id < 2 * net.gates(),
                  "a layer or a gate that the RNN lacks");
    auto* start = static_cast<std::byte*>(const_cast<void*>(weights));
    *matrix = start + net.place(pseudo_layer, id).matrix * element_bytes(net.type);
    *bias = start + net.place(pseudo_layer, id).bias * element_bytes(net.type);
    describe_weights(matrix_descriptor, net, net.columns(id));
    describe_weights(bias_descriptor, net, 1);
  });
}

cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, cudnnForwardMode_t mode,
                              const int32_t* lengths, cudnnRNNDataDescriptor_t x_descriptor,
                              const void* x_data, cudnnRNNDataDescriptor_t y_descriptor, void* y_data,
                              cudnnTensorDescriptor_t h, const void* hx, void* hy, cudnnTensorDescriptor_t c,
                              const void* cx, void* cy, size_t weight_bytes, const void* weight_data,
                              size_t workspace_bytes, void* workspace, size_t reserve_bytes,
                              void* reserve_data) {
  return cudnn_call([&] {
    const Recurrence net = recurrence_over(handle, rnn, x_descriptor);
    const bool training = mode == CUDNN_FWD_MODE_TRAINING;
    require_device_lengths(net, lengths);
    require_state(net, h, {hx, hy});
    if (net.lstm) require_state(net, c, {cx, cy});
    require_space({workspace, workspace_bytes}, rnn_workspace(net));
    require_space({reserve_data, reserve_bytes}, training ? rnn_reserve(net) : 0);
    const View x = device_sequence(net, x_descriptor, x_data, net.inputs);
    const View y = device_sequence(net, y_descriptor, y_data, net.directions * net.hidden);
    const View weights = weight_space(net, weight_data, weight_bytes);
    enqueue_on(
        handle, name_of_kernel(CudnnKernel::rnn), {workspace, workspace_bytes},
        [=, reserve = Reserve{reserve_data}] {
          Floats unkept(training ? 0 : net.note_count());
          y.write(net.forward(x.read(), weights.read(net.tf32), training ? reserve.notes() : unkept.data()));
          if (training) reserve.stage() = Stage::forward;
        });
  });
}

cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, const int32_t* lengths,
                                      cudnnRNNDataDescriptor_t y_descriptor, const void* y_data,
                                      const void* dy_data, cudnnRNNDataDescriptor_t x_descriptor,
                                      void* dx_data, cudnnTensorDescriptor_t h, const void* hx,
                                      const void* dhy, void* dhx, cudnnTensorDescriptor_t c, const void* cx,
                                      const void* dcy, void* dcx, size_t weight_bytes,
                                      const void* weight_data, size_t workspace_bytes, void* workspace,
                                      size_t reserve_bytes, void* reserve_data) {
  return cudnn_call([&] {
    const Recurrence net = recurrence_over(handle, rnn, x_descriptor);
    require_device_lengths(net, lengths);
    require_state(net, h, {hx, dhy, dhx});
    if (net.lstm) require_state(net, c, {cx, dcy, dcx});
    require_space({workspace, workspace_bytes}, rnn_workspace(net));
    require_space({reserve_data, reserve_bytes}, rnn_reserve(net));
    const View dx = device_sequence(net, x_descriptor, dx_data, net.inputs);
    const View y = device_sequence(net, y_descriptor, y_data, net.directions * net.hidden);
    const View dy = device_sequence(net, y_descriptor, dy_data, net.directions * net.hidden);
    const View weights = weight_space(net, weight_data, weight_bytes);
    enqueue_on(handle, name_of_kernel(CudnnKernel::rnn_backward), {workspace, workspace_bytes},
               [=, reserve = Reserve{reserve_data}] {
                 if (!holds_on_device(reserve.stage() == Stage::forward,
                                      "an RNN's BackwardData that does not follow its Forward"))
                   return;
                 dx.write(net.backward_data(y.read(), dy.read(), weights.read(net.tf32), reserve.notes()));
                 reserve.stage() = Stage::backward_data;
               });
  });
}

cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                         cudnnWgradMode_t mode, const int32_t* lengths,
                                         cudnnRNNDataDescriptor_t x_descriptor, const void* x_data,
                                         cudnnTensorDescriptor_t h, const void* hx,
                                         cudnnRNNDataDescriptor_t y_descriptor, const void* y_data,
                                         size_t weight_bytes, void* dweight_data, size_t workspace_bytes,
                                         void* workspace, size_t reserve_bytes, void* reserve_data) {
  return cudnn_call([&] {
    const Recurrence net = recurrence_over(handle, rnn, x_descriptor);
    require(mode == CUDNN_WGRAD_MODE_ADD, CUDNN_STATUS_NOT_SUPPORTED,
            "a weight gradient that is set, not added");
    require_device_lengths(net, lengths);
    require_state(net, h, {hx});
    require_space({workspace, workspace_bytes}, rnn_workspace(net));
    require_space({reserve_data, reserve_bytes}, rnn_reserve(net));
    const View x = device_sequence(net, x_descriptor, x_data, net.inputs);
    const View y = device_sequence(net, y_descriptor, y_data, net.directions * net.hidden);
    const View dweights = weight_space(net, dweight_data, weight_bytes);
    enqueue_on(handle, name_of_kernel(CudnnKernel::rnn_backward), {workspace, workspace_bytes},
               [=, reserve = Reserve{reserve_data}] {
                 if (!holds_on_device(reserve.stage() == Stage::backward_data,
                                      "an RNN's BackwardWeights that does not follow its BackwardData"))
                   return;
                 dweights.write(net.backward_weights(x.read(), y.read(), reserve.notes()), {1, 1});
               });
  });
}

}  // extern "C"
}  // namespace ampbench::simulated
