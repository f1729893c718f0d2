#include "harness/core/tensor.h"

#include <stdexcept>

#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {

Index element_count(const Shape& shape) {
  Index count = 1;
  for (const Index extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count) || count > kMaxElements) {
      throw InputError("a tensor of shape {} is over the limit of {} elements; lower the batch or the sizes",
                       shape_text(shape), with_commas(kMaxElements));
    }
  }
  return count;
}

Index pixel_count(const Shape& shape) { return element_count({shape.begin() + 2, shape.end()}); }

std::string shape_text(const Shape& shape) {
  std::vector<std::string> extents;
  for (const Index extent : shape) extents.push_back(std::to_string(extent));
  return "[" + join(extents, ", ") + "]";
}

Tensor Tensor::make(DType type, Shape shape, Layout layout) {
  Tensor tensor{.storage = std::make_shared<Storage>(),
                .offset = 0,
                .type = type,
                .shape = std::move(shape),
                .layout = layout};
  tensor.storage->bytes = tensor.bytes();
  return tensor;
}

Tensor Tensor::view(Shape other, Index first) const {
  Tensor part{.storage = storage,
              .offset = offset + static_cast<std::size_t>(first) * size_of(type),
              .type = type,
              .shape = std::move(other)};
  if (part.offset + part.bytes() > storage->bytes) throw std::logic_error("a view runs past its storage");
  return part;
}

Shape Tensor::strides() const {
  const Shape& s = shape;
  if (layout == Layout::time_major) return {s[2], s[0] * s[2], 1};
  Shape packed(s.size(), 1);
  for (std::size_t axis = s.size(); axis-- > 1;) packed[axis - 1] = packed[axis] * s[axis];
  if (layout == Layout::channels_last) {
    packed[1] = 1;
    for (std::size_t axis = 2; axis < s.size(); ++axis) packed[axis] *= s[1];
  }
  return packed;
}

Index Tensor::position(Index logical) const {
  if (layout == Layout::contiguous) return logical;
  const AxisSwap swap = axis_swap(shape, layout);
  const Index inner = logical % swap.inner;
  const Index second = logical / swap.inner % swap.second;
  const Index first = logical / swap.inner / swap.second % swap.first;
  const Index outer = logical / swap.inner / swap.second / swap.first;
  return ((outer * swap.second + second) * swap.first + first) * swap.inner + inner;
}

AxisSwap axis_swap(const Shape& shape, Layout layout) {
  if (layout == Layout::channels_last)
    return {.outer = shape[0], .first = shape[1], .second = pixel_count(shape), .inner = 1};
  if (layout == Layout::time_major)
    return {.outer = 1, .first = shape[0], .second = shape[1], .inner = shape[2]};
  return {.outer = 1, .first = 1, .second = 1, .inner = element_count(shape)};
}

}  // namespace ampbench
