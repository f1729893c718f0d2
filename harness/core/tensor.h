// Shapes, layouts, and tensors as descriptions of memory on any device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "harness/core/dtype.h"

namespace ampbench {

using Index = std::int64_t;
using Shape = std::vector<Index>;

// cuDNN's limit, which also lets kernels index with 32 bits.
constexpr Index kMaxElements = (Index{1} << 31) - 1;

Index element_count(const Shape& shape);  // Throws InputError above kMaxElements.
Index pixel_count(const Shape& shape);    // Of all the axes after N and C.
std::string shape_text(const Shape& shape);

// How a tensor is stored. Its shape keeps the logical order, [N, C, ...] or [N, T, F], in every layout.
enum class Layout { contiguous, channels_last, time_major };
inline Spellings spellings(Layout /*tag*/) {
  return {"layout", {"contiguous nchw channels_first", "channels_last nhwc channel_last"}};
}

// Memory that is described first and given an address later, once all lifetimes are known.
struct Storage {
  std::size_t bytes = 0;
  std::byte* address = nullptr;
};

// A packed view of a storage. A default-made tensor stands for an absent operand.
struct Tensor {
  std::shared_ptr<Storage> storage;
  std::size_t offset = 0;
  DType type = DType::f32;
  Shape shape;
  Layout layout = Layout::contiguous;

  static Tensor make(DType type, Shape shape, Layout layout = Layout::contiguous);
  [[nodiscard]] Tensor like() const { return make(type, shape, layout); }
  [[nodiscard]] Tensor like(DType other) const { return make(other, shape, layout); }

  // The same memory, from element `first` on, read as a contiguous tensor.
  [[nodiscard]] Tensor view(Shape other, Index first = 0) const;
  // As a matrix with one row for each vector along the last axis.
  [[nodiscard]] Tensor rows() const { return view({elements() / shape.back(), shape.back()}); }

  // [N, C, ...] as [N, C, H, W] in the same memory and layout, for a call that takes only images.
  [[nodiscard]] Tensor as_image() const {
    return {.storage = storage,
            .offset = offset,
            .type = type,
            .shape = {shape[0], shape[1], pixel_count(shape) / shape.back(), shape.back()},
            .layout = layout};
  }

  explicit operator bool() const { return storage != nullptr; }
  [[nodiscard]] Index elements() const { return element_count(shape); }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(elements()) * size_of(type); }
  [[nodiscard]] Shape strides() const;
  // Where the element with this row-major logical index is stored.
  [[nodiscard]] Index position(Index logical) const;

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return storage ? static_cast<T*>(static_cast<void*>(storage->address + offset)) : nullptr;
  }
};

// Every layout stores the logical [outer, first, second, inner] as [outer, second, first, inner].
struct AxisSwap {
  Index outer, first, second, inner;
};
AxisSwap axis_swap(const Shape& shape, Layout layout);

constexpr Index ceil_div(Index count, Index unit) { return (count + unit - 1) / unit; }

// cuBLAS's heuristics and workspaces assume 256-byte alignment.
constexpr std::size_t kAlignment = 256;
constexpr std::size_t aligned(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

}  // namespace ampbench
