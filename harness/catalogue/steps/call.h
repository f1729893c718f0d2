// PyTorch's own operations, as the agent records them and as a trace holds them, and the work in each.
#pragma once

#include "harness/catalogue/steps/work.h"
#include "harness/core/tensor.h"

namespace ampbench::forecast {

// A tensor has a type. A list of tensors is one of their total size. Whole numbers and flags have `values`.
struct Argument {
  std::string type;  // As PyTorch names it: float32, bfloat16, int64.
  Shape shape, strides;
  Shape values;
  double tensors = 0;

  [[nodiscard]] bool is_tensor() const { return !type.empty(); }
  [[nodiscard]] Number number() const;
  [[nodiscard]] double elements() const;
  [[nodiscard]] double bytes() const;  // Without what a broadcast repeats.
  [[nodiscard]] bool is_channels_last() const;
  [[nodiscard]] std::size_t innermost_axis() const;  // The one that lies along memory.
};

struct Call {
  std::string name;  // Without "aten::".
  Phase phase = Phase::forward;
  double count = 1;
  std::vector<Argument> inputs, outputs;  // By position. A trace has no outputs.

  [[nodiscard]] const Argument& input(std::size_t place) const;  // An empty one beyond the end.
};

// One step, as python/ampbench/agent/operations.py sends it.
struct RecordedStep {
  std::vector<Call> calls;
  double peak_bytes = 0, gradient_elements = 0;

  int guessed_values = 0;
  std::vector<MemoryLine> memory_lines;
  // A script's own: CPU time outside its operations and in a DataLoader with no workers, and its batches in a
  // step.
  double python_ms = 0, input_wait_ms = 0, batches = 0;
};

// A matmul, convolution, attention or RNN. Empty for any other call, or one whose shapes do not fit its name.
std::vector<Work> heavy_work(const Call& call, Precision precision);
Work streaming_work(const Call& call);
std::optional<Family> family_of(const std::string& name);  // Empty for a name that we do not know.

Step step_of(const RecordedStep& recorded, Precision precision);

}  // namespace ampbench::forecast
