#include "harness/training/network/model_state.h"

#include <algorithm>

#include "harness/core/error.h"

namespace ampbench {

unsigned key_for(const std::string& name, unsigned seed) {
  for (const char letter : name) seed = random_bits(seed, static_cast<unsigned char>(letter));
  return seed;
}

StateTensor ModelState::add(StateTensor tensor) {
  const auto [place, is_new] = by_name_.emplace(tensor.name, tensors_.size());
  if (is_new) return tensors_.emplace_back(std::move(tensor));
  const StateTensor& known = tensors_[place->second];
  if (known.value.shape != tensor.value.shape) {
    throw InputError(
        "'{}' is {} at one input size and {} at another; let `vary` name a variable that no weight depends "
        "on",
        tensor.name, shape_text(known.value.shape), shape_text(tensor.value.shape));
  }
  return known;
}

StateTensor ModelState::parameter(const std::string& name, const Shape& shape, double low, double high,
                                  Layout layout) {
  const Tensor value = Tensor::make(DType::f32, shape, layout);
  return add({.name = name,
              .value = value,
              .low = static_cast<float>(low),
              .high = static_cast<float>(high),
              .gradient = value.like()});
}

Tensor ModelState::constant(const std::string& name, DType type, const Shape& shape, double value) {
  return add({.name = name,
              .value = Tensor::make(type, shape),
              .low = static_cast<float>(value),
              .high = static_cast<float>(value)})
      .value;
}

Tensor ModelState::random_counter(const std::string& name) {
  return add({.name = name, .value = Tensor::make(DType::i32, {1}), .low = 0, .high = 1 << 24}).value;
}

Tensor ModelState::zeros_like(const std::string& name, const Tensor& other) {
  return add({name, other.like()}).value;
}

const StateTensor* ModelState::find(const std::string& name) const {
  const auto place = by_name_.find(name);
  return place != by_name_.end() ? &tensors_[place->second] : nullptr;
}

std::vector<StateTensor> ModelState::parameters() const {
  std::vector<StateTensor> found = tensors_;
  std::erase_if(found, [](const StateTensor& tensor) { return !tensor.gradient; });
  return found;
}

Tensors ModelState::gradients() const {
  Tensors found;
  for (const StateTensor& parameter : parameters()) found.push_back(parameter.gradient);
  return found;
}

Index ModelState::parameter_count() const {
  Index count = 0;
  for (const Tensor& gradient : gradients()) count += gradient.elements();
  return count;
}

}  // namespace ampbench
