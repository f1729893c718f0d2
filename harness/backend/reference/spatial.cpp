#include <array>

#include "harness/backend/reference/reference.h"

namespace ampbench::reference {
namespace {

// Depth, height and width. A tensor with fewer axes has a single index on the first ones.
using Place = std::array<Index, 3>;

Place last_three(const Shape& values, std::size_t count, Index absent) {
  Place place{absent, absent, absent};
  std::copy(values.end() - static_cast<std::ptrdiff_t>(count), values.end(), place.end() - count);
  return place;
}

// How the pixels of one channel of x and of y meet under a window's taps.
class Geometry {
 public:
  Geometry(const Window& window, const Shape& x, const Shape& y)
      : x_(last_three(x, window.size.size(), 1)),
        y_(last_three(y, window.size.size(), 1)),
        size_(last_three(window.size, window.size.size(), 1)),
        stride_(last_three(window.stride, window.size.size(), 1)),
        padding_(last_three(window.padding, window.size.size(), 0)),
        dilation_(last_three(window.dilation, window.size.size(), 1)) {}

  [[nodiscard]] Index x_pixels() const { return x_[0] * x_[1] * x_[2]; }
  [[nodiscard]] Index y_pixels() const { return y_[0] * y_[1] * y_[2]; }
  [[nodiscard]] Index taps() const { return size_[0] * size_[1] * size_[2]; }

  // The pixel of x under this tap of y's pixel, or -1 in the padding.
  [[nodiscard]] Index x_pixel(Index y_pixel, Index tap) const {
    return x_pixel(place_in(y_, y_pixel), place_in(size_, tap));
  }

  // The pixel of y whose tap lies on x's pixel, or -1.
  [[nodiscard]] Index y_pixel(Index x_pixel, Index tap) const {
    const Place in = place_in(x_, x_pixel);
    const Place offset = place_in(size_, tap);
    Index pixel = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Index start = in[axis] + padding_[axis] - offset[axis] * dilation_[axis];
      if (start < 0 || start % stride_[axis] != 0 || start / stride_[axis] >= y_[axis]) return -1;
      pixel = pixel * y_[axis] + start / stride_[axis];
    }
    return pixel;
  }

  // Calls visit(x's pixel, y's pixel) for each pair that this tap joins.
  template <class Visit>
  void for_each_pair(Index tap, const Visit& visit) const {
    const Place offset = place_in(size_, tap);
    Index pixel = 0;
    for (Place out{}; out[0] < y_[0]; ++out[0]) {
      for (out[1] = 0; out[1] < y_[1]; ++out[1]) {
        for (out[2] = 0; out[2] < y_[2]; ++out[2], ++pixel) {
          if (const Index at = x_pixel(out, offset); at >= 0) visit(at, pixel);
        }
      }
    }
  }

 private:
  static Place place_in(const Place& extents, Index index) {
    return {index / extents[2] / extents[1], index / extents[2] % extents[1], index % extents[2]};
  }

  [[nodiscard]] Index x_pixel(const Place& out, const Place& offset) const {
    const auto along = [&](std::size_t axis) {
      return out[axis] * stride_[axis] - padding_[axis] + offset[axis] * dilation_[axis];
    };
    const Index depth = along(0);
    const Index row = along(1);
    const Index column = along(2);
    const bool inside =
        depth >= 0 && depth < x_[0] && row >= 0 && row < x_[1] && column >= 0 && column < x_[2];
    return inside ? (depth * x_[1] + row) * x_[2] + column : -1;
  }

  Place x_, y_, size_, stride_, padding_, dilation_;
};

// Each input element's share in one pooled element.
std::vector<std::pair<Index, double>> pooled_shares(const Pooling& op, Array& x, Index index) {
  const Geometry geometry(op.window, op.x.shape, op.y.shape);
  std::vector<std::pair<Index, double>> shares;
  for (Index tap = 0; tap < geometry.taps(); ++tap) {
    const Index pixel = geometry.x_pixel(index % geometry.y_pixels(), tap);
    if (pixel < 0) continue;
    const Index at = index / geometry.y_pixels() * geometry.x_pixels() + pixel;
    if (!op.maximum) shares.emplace_back(at, 1.0 / static_cast<double>(geometry.taps()));
    if (op.maximum && (shares.empty() || x[at] > x[shares[0].first])) shares = {{at, 1}};
  }
  return shares;
}

// One element of each of a convolution's three results.
class ConvolutionSums {
 public:
  ConvolutionSums(const Convolution& op, const std::vector<Source>& inputs)
      : inputs_(inputs),
        geometry_(op.window, op.x.shape, op.y.shape),
        batch_(op.x.shape[0]),
        channels_(op.x.shape[1]),
        filters_(op.w.shape[0]),
        group_channels_(op.w.shape[1]),
        group_filters_(filters_ / op.groups) {}

  [[nodiscard]] Sum output(Index index) const {
    const Index sample = index / geometry_.y_pixels() / filters_;
    const Index filter = index / geometry_.y_pixels() % filters_;
    Sum sum;
    for (Index tap = 0; tap < geometry_.taps(); ++tap) {
      const Index pixel = geometry_.x_pixel(index % geometry_.y_pixels(), tap);
      for (Index c = 0; pixel >= 0 && c < group_channels_; ++c)
        sum.add(inputs_[0](x_index(sample, filter, c, pixel)) * inputs_[1](w_index(filter, c, tap)));
    }
    return sum;
  }

  [[nodiscard]] Sum data_gradient(Index index) const {
    const Index sample = index / geometry_.x_pixels() / channels_;
    const Index channel = index / geometry_.x_pixels() % channels_;
    const Index first = channel / group_channels_ * group_filters_;
    Sum sum;
    for (Index tap = 0; tap < geometry_.taps(); ++tap) {
      const Index pixel = geometry_.y_pixel(index % geometry_.x_pixels(), tap);
      for (Index filter = first; pixel >= 0 && filter < first + group_filters_; ++filter)
        sum.add(inputs_[0](y_index(sample, filter, pixel)) *
                inputs_[1](w_index(filter, channel % group_channels_, tap)));
    }
    return sum;
  }

  [[nodiscard]] Sum weight_gradient(Index index) const {
    const Index filter = index / geometry_.taps() / group_channels_;
    const Index c = index / geometry_.taps() % group_channels_;
    Sum sum;
    for (Index sample = 0; sample < batch_; ++sample) {
      const Index x_start = x_index(sample, filter, c, 0);
      const Index y_start = y_index(sample, filter, 0);
      geometry_.for_each_pair(index % geometry_.taps(), [&](Index x_pixel, Index y_pixel) {
        sum.add(inputs_[0](x_start + x_pixel) * inputs_[1](y_start + y_pixel));
      });
    }
    return sum;
  }

 private:
  // `c` counts within the filter's group.
  [[nodiscard]] Index x_index(Index sample, Index filter, Index c, Index pixel) const {
    return (sample * channels_ + filter / group_filters_ * group_channels_ + c) * geometry_.x_pixels() +
           pixel;
  }
  [[nodiscard]] Index w_index(Index filter, Index c, Index tap) const {
    return (filter * group_channels_ + c) * geometry_.taps() + tap;
  }
  [[nodiscard]] Index y_index(Index sample, Index filter, Index pixel) const {
    return (sample * filters_ + filter) * geometry_.y_pixels() + pixel;
  }

  const std::vector<Source>& inputs_;
  Geometry geometry_;
  Index batch_, channels_, filters_, group_channels_, group_filters_;
};

}  // namespace

Sum element(const Convolution& op, const std::vector<Source>& inputs, Index index) {
  const ConvolutionSums sums(op, inputs);
  if (op.direction == Direction::forward) return sums.output(index);
  return op.direction == Direction::backward_data ? sums.data_gradient(index) : sums.weight_gradient(index);
}

void compute(const Pooling& op, Memory& memory) {
  compute(Zero{op.y}, memory);
  Array& x = memory[op.x];
  Array& y = memory[op.y];
  for (Index i = 0; i < y.size(); ++i) {
    for (const auto& [at, share] : pooled_shares(op, x, i)) y[i] += share * x[at];
  }
}

void compute(const PoolingBackward& op, Memory& memory) {
  compute(Zero{op.dx}, memory);
  Array& dy = memory[op.dy];
  for (Index i = 0; i < dy.size(); ++i) {
    for (const auto& [at, share] : pooled_shares(op.forward, memory[op.forward.x], i))
      memory[op.dx][at] += share * dy[i];
  }
}

}  // namespace ampbench::reference
