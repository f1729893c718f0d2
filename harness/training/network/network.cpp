#include "harness/training/network/network.h"

#include <algorithm>

#include "harness/core/kept_layers.h"
#include "harness/core/text.h"

namespace ampbench {

void Network::begin_layer(const std::string& name) {
  if (!program_.empty() && program_.back().ops.empty()) program_.pop_back();
  if (program_.empty() || layer() != name) program_.push_back({name, {}});
  kept_ = is_kept(settings_.keep_fp32, name);
}

Value Network::end_layer(const std::string& kind, const Value& output) {
  return layers_.emplace_back(LayerRecord{layer(), kind, output}).output;
}

Value Network::widen_if_kept(const Value& value) {
  return kept_ && size_of(value->tensor.type) == 2 ? cast(value, DType::f32) : value;
}

Value Network::parameter(const std::string& name, const Shape& shape, double low, double high,
                         Layout layout) {
  const StateTensor stored = state_.parameter(layer() + "." + name, shape, low, high, layout);
  return parameters_[stored.name] = std::make_shared<Node>(
             Node{.tensor = stored.value, .needs_gradient = training(), .home = stored.gradient});
}

Value Network::find_parameter(const std::string& full_name) const {
  for (const auto& [name, value] : parameters_) {
    if (folded(name) == folded(full_name)) return value;
  }
  return nullptr;
}

Value Network::record(const Tensor& output, const std::vector<Value>& inputs, Backward backward) {
  Value value = std::make_shared<Node>(Node{output});
  value->needs_gradient =
      std::ranges::any_of(inputs, [](const Value& in) { return in && in->needs_gradient; });
  if (value->needs_gradient) tape_.push_back({layer(), value, std::move(backward)});
  return value;
}

Tensor Network::slot(const Value& value) {
  return value->home && !value->gradient ? value->home : value->tensor.like();
}

void Network::accumulate(const Value& value, const Tensor& gradient) {
  if (!value->needs_gradient) return;
  if (!value->gradient) {
    value->gradient = gradient;
    return;
  }
  // Not in place for an activation: a residual block gives one gradient tensor to both of its branches.
  const Tensor sum = value->home ? value->home : gradient.like();
  emit(Add{value->gradient, gradient, sum});
  value->gradient = sum;
}

void Network::contribute(const Value& value, const std::function<void(const Tensor&)>& write) {
  if (!value || !value->needs_gradient) return;
  const Tensor gradient = slot(value);
  write(gradient);
  accumulate(value, gradient);
}

void Network::contribute_all(const std::vector<Value>& values,
                             const std::function<void(const Tensors&)>& write) {
  Tensors slots;
  for (const Value& value : values) slots.push_back(slot(value));
  write(slots);
  for (std::size_t i = 0; i < values.size(); ++i) accumulate(values[i], slots[i]);
}

// Where one of the two axes has a single index, nothing moves and `out` takes in's memory.
Tensor Network::swapped(const Tensor& in, const AxisSwap& swap, Tensor out) {
  if (swap.first == 1 || swap.second == 1) {
    out.storage = in.storage;
    out.offset = in.offset;
  } else {
    emit(Transpose{in.view({swap.outer, swap.first, swap.second, swap.inner}),
                   out.view({swap.outer, swap.second, swap.first, swap.inner})});
  }
  return out;
}

Value Network::swap_axes(const Value& value, const AxisSwap& swap, const Shape& shape, Layout layout) {
  const Tensor out = swapped(value->tensor, swap, Tensor::make(value->tensor.type, shape, layout));
  return record(out, {value}, [this, value, swap](const Tensor& dy) {
    accumulate(value, swapped(dy, {swap.outer, swap.second, swap.first, swap.inner}, value->tensor.like()));
  });
}

Value Network::relayout(const Value& value, Layout layout) {
  const Tensor& tensor = value->tensor;
  if (tensor.layout == layout) return value;
  // As from a 1-D convolution's channels-last to an RNN's time-major.
  if (tensor.layout != Layout::contiguous && layout != Layout::contiguous)
    return relayout(relayout(value, Layout::contiguous), layout);
  AxisSwap swap = axis_swap(tensor.shape, layout == Layout::contiguous ? tensor.layout : layout);
  if (layout == Layout::contiguous) std::swap(swap.first, swap.second);
  return swap_axes(value, swap, tensor.shape, layout);
}

Value Network::reshape(const Value& value, const Shape& shape) {
  return swap_axes(relayout(value, Layout::contiguous),
                   {.outer = 1, .first = 1, .second = 1, .inner = element_count(shape)}, shape);
}

Tensor Network::dropout_step() {
  if (!dropout_step_) {
    dropout_step_ = state_.random_counter(":dropout_step");
    emit(CountStep{dropout_step_, {}});
  }
  return dropout_step_;
}

Tensor Network::take_input_as_tokens(const Value& value, Index vocab) {
  if (program_.size() > 1 || !program_.back().ops.empty() || vocab_ > 0 || value != first_input_) {
    throw InputError("an embedding reads tokens, so it must be the first layer");
  }
  vocab_ = vocab;
  value->tensor.type = DType::i32;
  return value->tensor;
}

// The backward casts too, so a weight's gradient passes through 16 bits, as it does under autocast.
Value Network::cast(const Value& value, DType type) {
  if (!value || value->tensor.type == type) return value;
  const Tensor out = value->tensor.like(type);
  emit(Cast{value->tensor, out});
  return record(out, {value}, [this, value](const Tensor& dy) {
    contribute(value, [&](const Tensor& dx) { emit(Cast{dy, dx}); });
  });
}

Program Network::take_backward(const Value& loss) {
  for (auto entry = tape_.rbegin(); entry != tape_.rend(); ++entry) {
    if (!entry->output->gradient && entry->output != loss) continue;
    begin_layer(entry->layer);
    entry->backward(entry->output->gradient);
  }
  return take_forward();
}

}  // namespace ampbench
