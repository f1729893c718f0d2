// What every operation states of itself: its operands and its FLOPs.
#pragma once

#include <memory>
#include <vector>

#include "harness/core/tensor.h"

namespace ampbench {

using Tensors = std::vector<Tensor>;

// What an operation reads and writes. Absent tensors may be listed.
struct Operands {
  Tensors inputs, outputs;
};

// FLOPs are those of matmuls and direct convolutions, at two for a multiply-add. An operation that has
// neither is bound by memory, and says so.
constexpr double kNoMatmul = 0;
constexpr double product_flops(Index outputs, Index terms) {
  return 2 * static_cast<double>(outputs) * static_cast<double>(terms);
}

inline Tensors operator+(Tensors left, const Tensors& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// What a forward leaves for its backward, in a form that only the backend knows. The planner gives its size.
inline Tensor make_reserve() { return Tensor::make(DType::u8, {0}); }

// A number that the host may change between runs of an operation. A graph freezes it.
using HostScalar = std::shared_ptr<float>;
inline HostScalar host_scalar(double value) { return std::make_shared<float>(static_cast<float>(value)); }

}  // namespace ampbench
