#include "harness/backend/check/case_list.h"

#include <algorithm>

namespace ampbench {

void CaseList::begin(const std::string& name, double tolerance, Alignment alignment) {
  unaligned_ = alignment == Alignment::unaligned;
  cases.push_back(
      {.name = name_of(precision) + " " + name + (unaligned_ ? " unaligned" : ""), .tolerance = tolerance});
}

Tensor CaseList::output(DType dtype, const Shape& shape, Layout layout) const {
  Tensor tensor = Tensor::make(dtype, shape, layout);
  tensor.offset = unaligned_ ? size_of(dtype) : 0;
  tensor.storage->bytes += tensor.offset;
  return tensor;
}

Tensor CaseList::given(const Tensor& tensor, Values values) {
  cases.back().inputs.emplace_back(tensor, std::move(values));
  return tensor;
}

Tensor CaseList::random(const Tensor& tensor, double low, double high) {
  const unsigned key = scramble(static_cast<unsigned>(cases.back().inputs.size()) + 1);
  Values values(static_cast<std::size_t>(tensor.elements()));
  for (unsigned i = 0; i < values.size(); ++i) values[i] = low + (high - low) * random_unit(key, i);
  return given(tensor, std::move(values));
}

double CaseList::rounding_tolerance() const { return std::max(kFp32Tolerance, 2 * unit_roundoff(type)); }

double CaseList::library_tolerance(Math math) const {
  // TF32 has FP16's ten bits of fraction.
  return std::max(kFp32Tolerance, 8 * unit_roundoff(math == Math::tf32 ? DType::f16 : type));
}

std::vector<OpCase> op_cases(Precision precision, Depth depth) {
  CaseList list(precision, depth);
  if (precision == Precision::fp8) {
    add_fp8_cases(list);
    return std::move(list.cases);
  }
  for (const auto add_cases : {add_elementwise_cases, add_gemm_cases, add_spatial_cases, add_sequence_cases,
                               add_loss_cases, add_update_cases}) {
    add_cases(list);
  }
  return std::move(list.cases);
}

}  // namespace ampbench
