#include <algorithm>

#include "harness/backend/cuda/cudnn/cudnn_plans.h"
#include "harness/core/error.h"

namespace ampbench::cuda {
namespace {

// cuDNN's default would allow TF32, so strict FP32 has to ask for plain multiply-adds.
cudnnMathType_t rnn_math(const Rnn& op) {
  if (op.x.type != DType::f32) return CUDNN_TENSOR_OP_MATH;
  return op.math == Math::tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH;
}

Owned<cudnnRNNDataDescriptor_t> sequence_descriptor(const Tensor& tensor) {
  auto descriptor =
      make_owned("describing a sequence", cudnnCreateRNNDataDescriptor, cudnnDestroyRNNDataDescriptor);
  const std::vector<int> shape(tensor.shape.begin(), tensor.shape.end());
  const std::vector<int> lengths(static_cast<std::size_t>(shape[0]), shape[1]);
  // With equal lengths, "packed" is plain time-major.
  check(cudnnSetRNNDataDescriptor(descriptor.get(), cudnn_type(tensor.type),
                                  CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED, shape[1], shape[0], shape[2],
                                  lengths.data(), nullptr),
        "describing a sequence");
  return descriptor;
}

struct RnnCall {
  cudnnHandle_t handle;
  cudnnForwardMode_t mode;
  Owned<cudnnDropoutDescriptor_t> dropout =
      make_owned("describing an RNN", cudnnCreateDropoutDescriptor, cudnnDestroyDropoutDescriptor);
  Owned<cudnnRNNDescriptor_t> rnn =
      make_owned("describing an RNN", cudnnCreateRNNDescriptor, cudnnDestroyRNNDescriptor);
  Owned<cudnnRNNDataDescriptor_t> x, y;
  Owned<cudnnTensorDescriptor_t> h, c;
  std::size_t weight_bytes = 0, work_bytes = 0, reserve_bytes = 0;

  RnnCall(const CudnnContext& context, const Rnn& op)
      : handle(context.target.handle), mode(op.reserve ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE) {
    if (op.x.type == DType::bf16 && cudnnGetVersion() < 91300)
      throw Unsupported("BF16 RNNs need cuDNN 9.13 or later");
    if (op.x.shape[1] > 65535)
      throw Unsupported("cuDNN's RNNs take up to 65,535 steps, and this has {}", op.x.shape[1]);
    x = sequence_descriptor(op.x);
    y = sequence_descriptor(op.y);
    h = tensor_descriptor(Tensor::make(op.x.type, {op.directions, op.x.shape[0], op.hidden}));
    if (op.cell == Cell::lstm) c = h;
    check(cudnnSetDropoutDescriptor(dropout.get(), handle, 0, nullptr, 0, 0), "describing an RNN");
    const auto hidden = static_cast<int>(op.hidden);
    // A projection of the hidden size means none; zero is refused.
    check(cudnnSetRNNDescriptor_v8(rnn.get(), CUDNN_RNN_ALGO_STANDARD,
                                   op.cell == Cell::gru ? CUDNN_GRU : CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS,
                                   op.directions == 2 ? CUDNN_BIDIRECTIONAL : CUDNN_UNIDIRECTIONAL,
                                   CUDNN_LINEAR_INPUT, cudnn_type(op.x.type), CUDNN_DATA_FLOAT, rnn_math(op),
                                   static_cast<int>(op.x.shape[2]), hidden, hidden, 1, dropout.get(),
                                   CUDNN_RNN_PADDED_IO_DISABLED),
          "describing an RNN");
    check(cudnnGetRNNWeightSpaceSize(handle, rnn.get(), &weight_bytes), "sizing an RNN's weights");
    check(cudnnGetRNNTempSpaceSizes(handle, rnn.get(), mode, x.get(), &work_bytes, &reserve_bytes),
          "sizing an RNN's workspace");
  }
};

// cuDNN does not promise where each gate's weights lie. Ours are laid out as it is known to want them; this
// asks, and copies them into place on each call only if the answer differs.
class WeightLayout {
 public:
  WeightLayout(const Gpu& gpu, const RnnCall& call, const Rnn& op) : stream_(gpu.stream.get()) {
    const auto matrix =
        make_owned("locating an RNN's weights", cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
    const auto bias =
        make_owned("locating an RNN's weights", cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor);
    std::byte* base = op.weights.data();  // Only for arithmetic.
    const auto add = [&](Index ours, Index count, void* theirs) {
      const std::size_t size = size_of(op.weights.type);
      pieces_.push_back({static_cast<std::size_t>(ours) * size,
                         static_cast<std::size_t>(static_cast<std::byte*>(theirs) - base),
                         static_cast<std::size_t>(count) * size});
    };
    for (int direction = 0; direction < op.directions; ++direction) {
      const Rnn::Offsets at = op.offsets(direction);
      for (int id = 0; id < 2 * op.gates(); ++id) {
        void* matrix_address = nullptr;
        void* bias_address = nullptr;
        check(cudnnGetRNNWeightParams(call.handle, call.rnn.get(), direction, call.weight_bytes, base, id,
                                      matrix.get(), &matrix_address, bias.get(), &bias_address),
              "locating an RNN's weights");
        const bool of_input = id < op.gates();
        const Index elements = op.hidden * (of_input ? op.x.shape[2] : op.hidden);
        add((of_input ? at.input_matrix : at.hidden_matrix) + id % op.gates() * elements, elements,
            matrix_address);
        add((of_input ? at.input_bias : at.hidden_bias) + id % op.gates() * op.hidden, op.hidden,
            bias_address);
      }
    }
    const bool same =
        call.weight_bytes == op.weights.bytes() &&
        std::ranges::all_of(pieces_, [](const Piece& piece) { return piece.ours == piece.theirs; });
    copy_bytes = same ? 0 : aligned(call.weight_bytes);
  }

  // The weights as cuDNN wants them: in place, or copied into `room`.
  std::byte* packed(const Tensor& weights, std::byte* room) const {
    if (copy_bytes == 0) return weights.data();
    for (const Piece& piece : pieces_) copy(room + piece.theirs, weights.data() + piece.ours, piece.bytes);
    return room;
  }

  void unpack(const std::byte* packed, const Tensor& weights) const {
    if (copy_bytes == 0) return;
    for (const Piece& piece : pieces_) copy(weights.data() + piece.ours, packed + piece.theirs, piece.bytes);
  }

  std::size_t copy_bytes = 0;

 private:
  struct Piece {
    std::size_t ours, theirs, bytes;
  };
  void copy(void* to, const void* from, std::size_t bytes) const {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_), "packing an RNN's weights");
  }

  cudaStream_t stream_;
  std::vector<Piece> pieces_;
};

// Required before cuDNN 8.9.1, and to be null from then on.
Buffer device_lengths(CudnnContext& context, const Rnn& op) {
  return cudnnGetVersion() < 8901 ? context.repeated(op.x.shape[0], op.x.shape[1]) : nullptr;
}

// cuDNN does not say what an RNN ran on, so this is what it was allowed.
Plan rnn_plan(const CudnnContext& context, const Rnn& op, std::function<void(std::byte*)> run,
              std::size_t bytes) {
  const bool tensor_cores = op.x.type == DType::f32 ? op.math == Math::tf32 && context.gpu.capability() >= 80
                                                    : context.gpu.has_tensor_cores();
  return {.run = std::move(run),
          .workspace_bytes = bytes,
          .algorithm = "cuDNN's standard RNN",
          .tensor_cores = tensor_cores};
}

}  // namespace

std::size_t reserve_bytes(CudnnContext& context, const Rnn& op) { return RnnCall(context, op).reserve_bytes; }

Plan make_plan(CudnnContext& context, const Rnn& op) {
  const RnnCall call(context, op);
  const WeightLayout layout(context.gpu, call, op);
  const auto run = [op, call, layout, lengths = device_lengths(context, op)](std::byte* workspace) {
    // Null initial states are zeros, and null final ones are not written.
    check(
        cudnnRNNForward(call.handle, call.rnn.get(), call.mode, reinterpret_cast<const int*>(lengths.get()),
                        call.x.get(), op.x.data(), call.y.get(), op.y.data(), call.h.get(), nullptr, nullptr,
                        call.c.get(), nullptr, nullptr, call.weight_bytes,
                        layout.packed(op.weights, workspace), call.work_bytes, workspace + layout.copy_bytes,
                        op.reserve ? call.reserve_bytes : 0, op.reserve.data()),
        "running an RNN");
  };
  return rnn_plan(context, op, run, layout.copy_bytes + call.work_bytes);
}

Plan make_plan(CudnnContext& context, const RnnBackward& op) {
  const RnnCall call(context, op.forward);
  const WeightLayout layout(context.gpu, call, op.forward);
  const auto run = [op, call, layout, stream = context.gpu.stream.get(),
                    lengths = device_lengths(context, op.forward)](std::byte* workspace) {
    const Rnn& forward = op.forward;
    const auto* steps = reinterpret_cast<const int*>(lengths.get());
    std::byte* dweights = layout.copy_bytes > 0 ? workspace + layout.copy_bytes : op.dweights.data();
    std::byte* work = workspace + 2 * layout.copy_bytes;
    check(cudnnRNNBackwardData_v8(call.handle, call.rnn.get(), steps, call.y.get(), forward.y.data(),
                                  op.dy.data(), call.x.get(), op.dx.data(), call.h.get(), nullptr, nullptr,
                                  nullptr, call.c.get(), nullptr, nullptr, nullptr, call.weight_bytes,
                                  layout.packed(forward.weights, workspace), call.work_bytes, work,
                                  call.reserve_bytes, forward.reserve.data()),
          "running an RNN's backward");
    // cuDNN can only add to the weights' gradient.
    check(cudaMemsetAsync(dweights, 0, call.weight_bytes, stream), "clearing an RNN's gradient");
    check(cudnnRNNBackwardWeights_v8(call.handle, call.rnn.get(), CUDNN_WGRAD_MODE_ADD, steps, call.x.get(),
                                     forward.x.data(), call.h.get(), nullptr, call.y.get(), forward.y.data(),
                                     call.weight_bytes, dweights, call.work_bytes, work, call.reserve_bytes,
                                     forward.reserve.data()),
          "running an RNN's backward");
    layout.unpack(dweights, op.dweights);
  };
  return rnn_plan(context, op.forward, run, 2 * layout.copy_bytes + call.work_bytes);
}

}  // namespace ampbench::cuda
