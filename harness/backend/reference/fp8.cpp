#include <algorithm>
#include <cmath>

#include "harness/backend/reference/reference.h"

namespace ampbench::reference {

void compute(const Amax& op, Memory& memory) {
  double largest = 0;
  for (const double value : memory[op.x].values) largest = std::fmax(largest, std::abs(value));
  memory[op.largest][0] = largest;
}

// In FP32, since another rounding of the factor would move values across FP8's wide steps.
void compute(const Quantize& op, Memory& memory) {
  const float factor = largest_fp8(op.type()) / std::max(static_cast<float>(memory[op.largest][0]), 1e-12F);
  memory[op.scale][0] = 1 / factor;
  for (const Tensor& out : {op.plain, op.transposed}) {
    if (out) compute(Zero{out}, memory);
  }
  Array& x = memory[op.x];
  for (Index i = 0; i < x.size(); ++i) {
    const Index row = i / op.x.shape[1];
    const Index column = i % op.x.shape[1];
    const float value = static_cast<float>(x[i]) * factor;
    if (op.plain) memory[op.plain][row * op.plain.shape[1] + column] = value;
    if (op.transposed) memory[op.transposed][column * op.transposed.shape[1] + row] = value;
  }
}

Sum element(const ScaledGemm& op, const std::vector<Source>& inputs, Index index) {
  const Index row = index / op.n();
  const Index column = index % op.n();
  const Index k = op.k();
  const double scale = inputs[2](0) * inputs[3](0);
  Sum sum;
  for (Index i = 0; i < k; ++i) sum.add(scale * inputs[0](row * k + i) * inputs[1](column * k + i));
  if (op.bias) sum.add(inputs[4](column));
  return sum;
}

}  // namespace ampbench::reference
