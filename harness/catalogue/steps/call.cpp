#include "harness/catalogue/steps/call.h"

namespace ampbench::forecast {

Number Argument::number() const {
  if (type == "float16") return Number::fp16;
  if (type == "bfloat16") return Number::bf16;
  if (type.starts_with("float8")) return Number::fp8;
  return type == "float64" ? Number::fp64 : Number::fp32;
}

double Argument::elements() const {
  double count = is_tensor() ? 1 : 0;
  for (const Index extent : shape) count *= static_cast<double>(extent);
  return count;
}

double Argument::bytes() const {
  double count = elements();
  for (std::size_t axis = 0; axis < std::min(shape.size(), strides.size()); ++axis) {
    if (strides[axis] == 0 && shape[axis] > 0) count /= static_cast<double>(shape[axis]);
  }
  if (type == "bool" || type.ends_with("int8")) return count;
  return count * (type.ends_with("64") ? 8 : bytes_of(number()));
}

std::size_t Argument::innermost_axis() const {
  for (std::size_t axis = 0; axis < std::min(shape.size(), strides.size()); ++axis) {
    if (strides[axis] == 1 && shape[axis] > 1) return axis;
  }
  return shape.empty() ? 0 : shape.size() - 1;
}

bool Argument::is_channels_last() const {
  if (shape.size() < 4 || strides.size() != shape.size()) return false;
  return shape[1] > 1 && strides[1] == 1 && strides.back() > 1;
}

const Argument& Call::input(std::size_t place) const {
  static const Argument absent;
  return place < inputs.size() ? inputs[place] : absent;
}

namespace {

bool is_sparse_lookup(const Call& call) {
  const bool looks_up = call.name == "embedding" || call.name == "_embedding_bag";
  return looks_up && call.input(call.name == "embedding" ? 4 : 5).values == Shape{1};
}

}  // namespace

Step step_of(const RecordedStep& recorded, Precision precision) {
  Step step{.peak_bytes = recorded.peak_bytes, .memory_lines = recorded.memory_lines};
  bool has_scaler = precision == Precision::fp16;
  for (const Call& call : recorded.calls) {
    if (call.name == "view" || call.name == "_local_scalar_dense") {
      step.views += call.count;
    } else if (call.name.starts_with("_amp_")) {
      has_scaler = true;
    } else if (const std::vector<Work> heavy = heavy_work(call, precision); !heavy.empty()) {
      step.work.insert(step.work.end(), heavy.begin(), heavy.end());
    } else {
      step.work.push_back(streaming_work(call));
    }
  }
  if (has_scaler) add_loss_scaler(step, recorded.gradient_elements);
  if (std::ranges::any_of(recorded.calls, is_sparse_lookup)) {
    step.notes.emplace_back(
        "A sparse embedding's gradient is counted as dense, so the real step takes less time and memory than "
        "even the lower bound says.");
  }
  if (recorded.guessed_values > 0) {
    step.notes.emplace_back(
        "The model reads values from its tensors, and meta tensors have none. The forecast is for the path "
        "that it "
        "takes with no padding and no NaN.");
  }
  return step;
}

}  // namespace ampbench::forecast
