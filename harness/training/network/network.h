// A tape on which layers write their operations. Each also leaves a closure that writes its backward, and
// those run in reverse. All of it happens once, before any step: a step only replays the two lists.
#pragma once

#include <functional>
#include <utility>

#include "harness/results/case_spec.h"
#include "harness/training/network/model_state.h"
#include "harness/training/network/program.h"
#include "harness/training/workload/workload.h"

namespace ampbench {

struct Node {
  Tensor tensor;
  bool needs_gradient = false;
  Tensor home;      // Where a parameter's gradient must end up.
  Tensor gradient;  // The sum so far, of the tensor's type and layout.
};
using Value = std::shared_ptr<Node>;

struct LayerRecord {
  std::string name, kind;
  Value output;
};

class Network {
 public:
  using Backward = std::function<void(const Tensor& output_gradient)>;

  Network(const StepSettings& settings, ModelState& state) : settings_(settings), state_(state) {}

  [[nodiscard]] const StepSettings& settings() const { return settings_; }
  [[nodiscard]] bool training() const { return settings_.mode == Mode::train; }
  // The current layer's, which is FP32 if it is kept.
  [[nodiscard]] Precision precision() const { return kept_ ? Precision::fp32 : settings_.precision; }
  [[nodiscard]] ModelState& state() { return state_; }

  void begin_layer(const std::string& name);
  [[nodiscard]] const std::string& layer() const { return program_.back().layer; }
  Value end_layer(const std::string& kind, const Value& output);
  [[nodiscard]] const std::vector<LayerRecord>& layers() const { return layers_; }
  [[nodiscard]] std::vector<Op>& ops() { return program_.back().ops; }  // The current layer's.
  void emit(Op op) { ops().push_back(std::move(op)); }

  Value input(const Shape& shape) {
    return first_input_ = std::make_shared<Node>(Node{Tensor::make(DType::f32, shape)});
  }
  // The current layer's, named "layer.name".
  Value parameter(const std::string& name, const Shape& shape, double low, double high,
                  Layout layout = Layout::contiguous);
  [[nodiscard]] Value find_parameter(const std::string& full_name) const;

  // Null inputs are skipped. `backward` runs only if some input needs a gradient.
  Value record(const Tensor& output, const std::vector<Value>& inputs, Backward backward);
  // Adds to the value's gradient what write(slot) emits, if it needs one.
  void contribute(const Value& value, const std::function<void(const Tensor& slot)>& write);
  // For an operation that writes several gradients at once, needed or not.
  void contribute_all(const std::vector<Value>& values,
                      const std::function<void(const Tensors& slots)>& write);
  // For a gradient that already exists. Not for a parameter's.
  void accumulate(const Value& value, const Tensor& gradient);

  Value cast(const Value& value, DType type);
  Value autocast(const Value& value) { return cast(value, autocast_type(precision())); }
  Value widen_if_kept(const Value& value);

  Value relayout(const Value& value, Layout layout);
  Value reshape(const Value& value, const Shape& shape);  // To a contiguous tensor.
  // Reads the value's memory as [outer, first, second, inner], swaps the middle two, and calls that `shape`.
  Value swap_axes(const Value& value, const AxisSwap& swap, const Shape& shape,
                  Layout layout = Layout::contiguous);

  [[nodiscard]] Tensor reserve() const { return training() ? make_reserve() : Tensor{}; }
  // The device's count of steps, which each dropout mixes into its key. The first call emits its increment.
  Tensor dropout_step();
  unsigned next_serial() { return serial_++; }  // Tells apart two dropouts of one layer.

  // Throws unless `value` is the model's input and nothing has read it yet.
  Tensor take_input_as_tokens(const Value& value, Index vocab);
  [[nodiscard]] Index vocab() const { return vocab_; }  // 0 unless the input is tokens.

  Program take_forward() { return std::exchange(program_, {}); }
  Program take_backward(const Value& loss);

 private:
  static Tensor slot(const Value& value);
  Tensor swapped(const Tensor& in, const AxisSwap& swap, Tensor out);

  struct TapeEntry {
    std::string layer;
    Value output;
    Backward backward;
  };

  const StepSettings& settings_;
  ModelState& state_;
  Program program_;
  std::vector<TapeEntry> tape_;
  std::vector<LayerRecord> layers_;
  bool kept_ = false;
  std::map<std::string, Value> parameters_;
  Value first_input_;
  Tensor dropout_step_;
  unsigned serial_ = 0;
  Index vocab_ = 0;
};

}  // namespace ampbench
