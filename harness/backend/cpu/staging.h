// FP32 copies of 16-bit and FP8 tensors, for work that the CPU can do only in FP32.
#pragma once

#include <vector>

#include "harness/backend/backend.h"

namespace ampbench::cpu {

// Lays out a plan's workspace. Where the processor cannot compute in a tensor's type, the work sees an FP32
// copy: widened before it runs, or narrowed after. That is real rounding at a real cost, and no gain.
class Staging {
 public:
  struct Slot {
    std::byte* fixed = nullptr;
    std::optional<std::size_t> offset;

    template <class T = float>
    [[nodiscard]] T* in(std::byte* workspace) const {
      return reinterpret_cast<T*>(offset ? workspace + *offset : fixed);
    }
  };

  // Tensors of the type `kept`, and FP32 ones, are used where they are.
  explicit Staging(DType kept = DType::f32) : kept_(kept) {}

  Slot input(const Tensor& tensor) { return stage(tensor, inputs_); }
  Slot output(const Tensor& tensor) { return stage(tensor, outputs_); }
  Slot scratch(std::size_t bytes);
  Slot floats(Index count) { return scratch(static_cast<std::size_t>(count) * sizeof(float)); }

  [[nodiscard]] Plan plan(std::function<void(std::byte*)> work, std::string algorithm = "") const;

 private:
  using Copies = std::vector<std::pair<Tensor, Slot>>;
  Slot stage(const Tensor& tensor, Copies& copies);

  DType kept_;
  Copies inputs_, outputs_;
  std::size_t bytes_ = 0;
};

}  // namespace ampbench::cpu
