// The tensors that a model keeps from one step to the next.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/backend/ops/operands.h"

namespace ampbench {

// A tensor that lives from step to step, and starts uniform in [low, high).
struct StateTensor {
  std::string name;
  Tensor value;
  float low = 0, high = 0;
  Tensor gradient;  // Present for a parameter.
};

// A random key from a name, so that a tensor's values do not depend on what else the model holds.
unsigned key_for(const std::string& name, unsigned seed);

// Weights, running statistics, and the optimizer's and scaler's state: all that a snapshot must hold.
class ModelState {
 public:
  // A name that is already known gives the same tensor, which is how input sizes share one model.
  StateTensor parameter(const std::string& name, const Shape& shape, double low, double high,
                        Layout layout = Layout::contiguous);
  Tensor constant(const std::string& name, DType type, const Shape& shape, double value);
  Tensor random_counter(const std::string& name);  // Its start depends on the seed.
  Tensor zeros_like(const std::string& name, const Tensor& other);

  [[nodiscard]] const StateTensor* find(const std::string& name) const;
  [[nodiscard]] const std::vector<StateTensor>& all() const { return tensors_; }
  [[nodiscard]] std::vector<StateTensor> parameters() const;
  [[nodiscard]] Tensors gradients() const;
  [[nodiscard]] Index parameter_count() const;

  // 1, or 0 while the loss is being evaluated.
  HostScalar dropout_active = host_scalar(1);

 private:
  StateTensor add(StateTensor tensor);

  std::vector<StateTensor> tensors_;
  std::map<std::string, std::size_t> by_name_;
};

}  // namespace ampbench
