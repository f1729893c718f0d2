// Every operation as plain FP64 loops in logical order. It shares no arithmetic with the backends.
#pragma once

#include <functional>
#include <map>

#include "harness/backend/op.h"
#include "harness/backend/transfer.h"

namespace ampbench::reference {

// Values by logical index, signed like the loops that use it.
struct Array {
  Values values;
  double& operator[](Index i) { return values.at(static_cast<std::size_t>(i)); }
  [[nodiscard]] Index size() const { return static_cast<Index>(values.size()); }
};

class Memory {
 public:
  Array& operator[](const Tensor& tensor);  // Zeros at first.
  double scalar_or(const Tensor& tensor, double absent) { return tensor ? (*this)[tensor][0] : absent; }

 private:
  std::map<std::pair<const Storage*, std::size_t>, Array> arrays_;
};

// Runs the operation, and rounds its outputs to their types.
void evaluate(const Op& op, Memory& memory);

// One output element of a product, with the size of its terms, from which its tolerance follows.
struct Sum {
  double value = 0, squares = 0;
  Index terms = 0;
  void add(double term) {
    value += term;
    squares += term * term;
    ++terms;
  }
};
using Source = std::function<double(Index)>;
// `inputs` are in the order of operands_of(op).
Sum element(const Gemm& op, const std::vector<Source>& inputs, Index index);

Sum element(const ScaledGemm& op, const std::vector<Source>& inputs, Index index);
Sum element(const Convolution& op, const std::vector<Source>& inputs, Index index);

double log_sum_exp(const double* values, Index count);
// By central differences: slow, and with no formula that could share a backend's mistake.
Array numeric_gradient(Array& input, const std::function<double()>& function);

void compute(const Zero& op, Memory& memory);
void compute(const Transpose& op, Memory& memory);
void compute(const Dropout& op, Memory& memory);
void compute(const Pooling& op, Memory& memory);
void compute(const PoolingBackward& op, Memory& memory);
void compute(const BatchNorm& op, Memory& memory);
void compute(const BatchNormBackward& op, Memory& memory);
void compute(const LayerNorm& op, Memory& memory);
void compute(const LayerNormBackward& op, Memory& memory);
void compute(const Embedding& op, Memory& memory);
void compute(const EmbeddingBackward& op, Memory& memory);
void compute(const Rnn& op, Memory& memory);
void compute(const RnnBackward& op, Memory& memory);
void compute(const Softmax& op, Memory& memory);
void compute(const SoftmaxBackward& op, Memory& memory);
void compute(const FusedAttention& op, Memory& memory);
void compute(const FusedAttentionBackward& op, Memory& memory);
void compute(const CrossEntropy& op, Memory& memory);
void compute(const CrossEntropyBackward& op, Memory& memory);
void compute(const Ctc& op, Memory& memory);
void compute(const ScaleGradient& op, Memory& memory);
void compute(const Uniform& op, Memory& memory);
void compute(const Cast& op, Memory& memory);
void compute(const Add& op, Memory& memory);
void compute(const Activation& op, Memory& memory);
void compute(const ActivationBackward& op, Memory& memory);
void compute(const AddBias& op, Memory& memory);
void compute(const ChannelSum& op, Memory& memory);
void compute(const SquaredError& op, Memory& memory);
void compute(const SquaredErrorBackward& op, Memory& memory);
void compute(const WeightedSum& op, Memory& memory);
void compute(const Unscale& op, Memory& memory);
void compute(const UpdateScale& op, Memory& memory);
void compute(const ClipNorm& op, Memory& memory);
void compute(const Pass& op, Memory& memory);
void compute(const CountStep& op, Memory& memory);
void compute(const FusedSgd& op, Memory& memory);
void compute(const FusedAdam& op, Memory& memory);
void compute(const SwiGlu& op, Memory& memory);
void compute(const SwiGluBackward& op, Memory& memory);
void compute(const CopyColumns& op, Memory& memory);
void compute(const RmsNorm& op, Memory& memory);
void compute(const RmsNormBackward& op, Memory& memory);
void compute(const Rotary& op, Memory& memory);
void compute(const Amax& op, Memory& memory);
void compute(const Quantize& op, Memory& memory);

template <class T>
concept Product = requires(const T& op, const std::vector<Source>& inputs) {
  element(op, inputs, Index{});
};

template <Product T>
void compute(const T& op, Memory& memory) {
  const Operands operands = operands_of(op);
  std::vector<Source> inputs;
  for (const Tensor& input : operands.inputs) {
    inputs.emplace_back([&array = memory[input]](Index i) { return array[i]; });
  }
  Array& out = memory[operands.outputs[0]];
  for (Index i = 0; i < out.size(); ++i) out[i] = element(op, inputs, i).value;
}

}  // namespace ampbench::reference
