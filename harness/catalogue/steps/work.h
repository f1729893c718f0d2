// A step as plain data, whichever subject it came from and whichever GPU will run it. Sizes are doubles,
// since a model that is only planned can have tensors that no index holds.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/core/phase.h"
#include "harness/core/precision.h"

namespace ampbench::forecast {

enum class Number { fp32, tf32, fp16, bf16, fp8, fp64 };
inline Spellings spellings(Number /*tag*/) {
  return {"number format", {"fp32", "tf32", "fp16", "bf16", "fp8", "fp64"}};
}
constexpr bool is_16_bits(Number type) { return type == Number::fp16 || type == Number::bf16; }
constexpr double bytes_of(Number type) {
  if (type == Number::fp64) return 8;
  if (type == Number::fp8) return 1;
  return is_16_bits(type) ? 2 : 4;
}

// [batch, m, k] by [batch, k, n].
struct Matmul {
  double batch = 1, m = 1, n = 1, k = 1;
  double misaligned = 0;  // A size along memory that is no multiple of 16 bytes, if there is one.
  bool quantises = true;  // In FP8. False where the step lists that work by itself.
};

// In any number of dimensions. Pixels are those of one sample.
struct Conv {
  Direction direction = Direction::forward;
  double batch = 1, in_channels = 1, out_channels = 1, groups = 1;
  double in_pixels = 1, out_pixels = 1, taps = 1;
  int dimensions = 2;
  bool channels_last = false;

  [[nodiscard]] bool is_depthwise() const { return groups > 1 && groups == in_channels; }
  [[nodiscard]] bool is_strided() const { return in_pixels > 1.9 * out_pixels; }
};

struct FusedAttention {
  double heads = 1;  // Of the whole batch.
  double queries = 1, keys = 1, head_size = 1;
  bool causal = false, masked = false, backward = false;
};

// One layer in one direction.
struct Recurrence {
  double batch = 1, steps = 1, inputs = 1, hidden = 1, gates = 1;
  bool backward = false;
};

// Kernels that behave alike. `strided` is an elementwise kernel that broadcasts, or cannot use wide loads.
enum class Family {
  elementwise,
  cast,
  strided,
  transpose,
  concatenate,
  gather,
  reduction,
  softmax,
  layer_norm,
  layer_norm_backward,
  group_norm,
  batch_norm_inference,
  batch_norm,
  batch_norm_channels_last,
  pooling,
  pooling_backward,
  optimizer
};

// A kernel whose time goes to moving memory.
struct Stream {
  Family family = Family::elementwise;
  double bytes = 0, elements = 0;
  double rows = 0;  // That it reduces one by one.
};

using Kernel = std::variant<Matmul, Conv, FusedAttention, Recurrence, Stream>;

struct Work {
  std::string name;
  Kernel kernel;
  Number type = Number::fp32;
  Phase phase = Phase::forward;
  double count = 1;
  double launches = 1;  // By the CPU, for each of `count`.
  bool known = true;    // If not, it is taken to read its inputs and write its outputs once.
};

// The CPU handles each of a list's tensors, at a small share of a launch.
constexpr double list_launches(double tensors) { return 1 + tensors / 16; }

// The step's memory at one moment, against the batch size.
struct MemoryLine {
  double fixed_bytes = 0, sample_bytes = 0;
};

// What the user's own code takes, on any GPU.
struct OwnTime {
  double extra_cpu_ms = 0;  // Beyond what launching the operations is modelled to take. It may be negative.
  double input_wait_ms = 0;
  double loader_ms = 0;  // A loader's workers need this long for a step's batches, beside the step.
  double fixed_ms = 0;   // Copies, communication and syncs that a trace shows outside its kernels.
};

struct Step {
  std::vector<Work> work;
  double views = 0;  // Operations that cost only the CPU.
  OwnTime own;
  std::optional<double> peak_bytes;
  std::vector<MemoryLine> memory_lines;
  std::vector<std::string> notes;  // What was assumed.
};

// Two for each multiply-add of the direct algorithm, and each operand once.
double flops_of(const Kernel& kernel);
double bytes_moved(const Kernel& kernel, Number type);

// The first of `sizes` that tensor cores cannot load 16 bytes at a time, or 0.
double first_misaligned(std::initializer_list<double> sizes, Number type);

// What `precision` makes of an operation on FP32 or 16-bit tensors.
Number matmul_number(Number stored, Precision precision, const Matmul& shape);
Number cudnn_number(Number stored, Precision precision);

// GradScaler's pass over the gradients, and its scalar operations.
void add_loss_scaler(Step& step, double gradient_elements);

}  // namespace ampbench::forecast
