#include "harness/subjects/engine/alignment.h"

#include <algorithm>

#include "harness/backend/cost.h"

namespace ampbench {
namespace {

Shape packed_extents(const Op& op) {
  if (const auto* gemm = std::get_if<Gemm>(&op))
    return {gemm->a.shape.back(), gemm->b.shape.back(), gemm->c.shape.back()};
  if (const auto* rnn = std::get_if<Rnn>(&op)) return {rnn->x.shape[2], rnn->hidden};
  const auto* convolution = std::get_if<Convolution>(&op);
  if (convolution == nullptr || convolution->groups == convolution->x.shape[1]) return {};
  return {convolution->w.shape[1], convolution->w.shape[0] / convolution->groups};
}

}  // namespace

std::vector<Misalignment> misaligned_sizes(const Model& model,
                                           const std::function<bool(Precision)>& has_tensor_cores) {
  std::vector<Misalignment> found;
  for (const Segment& segment : model.variants[0].forward) {
    for (const Op& op : segment.ops) {
      const Precision precision = arithmetic_of(op);
      if (precision == Precision::fp32 || !has_tensor_cores(precision)) continue;
      const Index multiple = precision == Precision::tf32 ? 4 : 8;
      for (const Index size : packed_extents(op)) {
        if (size % multiple != 0 && std::ranges::count(found, size, &Misalignment::size) == 0)
          found.push_back({segment.layer, size, ceil_div(size, multiple) * multiple});
      }
    }
  }
  return found;
}

}  // namespace ampbench
