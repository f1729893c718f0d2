// What the files of cases in this folder are written with.
#pragma once

#include "harness/backend/check/op_case.h"

namespace ampbench {

// The tensors of an unaligned case start one element into their allocations.
enum class Alignment { aligned, unaligned };

// Collects cases: begin one, make its tensors, then add its operations.
class CaseList {
 public:
  CaseList(Precision precision, Depth depth) : precision(precision), depth(depth) {}

  void begin(const std::string& name, double tolerance, Alignment alignment = Alignment::aligned);
  void add(Op op) { cases.back().ops.push_back(std::move(op)); }

  Tensor output(DType dtype, const Shape& shape, Layout layout = Layout::contiguous) const;
  Tensor output_like(const Tensor& other) const { return output(other.type, other.shape, other.layout); }
  Tensor given(const Tensor& tensor, Values values);
  Tensor scalar(DType dtype, double value) { return given(output(dtype, {1}), {value}); }
  Tensor random(const Tensor& tensor, double low = -1, double high = 1);
  Tensor random(DType dtype, const Shape& shape, double low = -1, double high = 1) {
    return random(output(dtype, shape), low, high);
  }

  // For one rounding of the result, and for a library's sums, which may round on the way.
  [[nodiscard]] double rounding_tolerance() const;
  [[nodiscard]] double library_tolerance(Math math) const;

  // Operations that are FP32 in every precision stand in the full list only once.
  [[nodiscard]] bool wants_fp32_cases() const {
    return depth == Depth::quick || precision == Precision::fp32;
  }

  // The first `quick` of `all`, or every one at full depth.
  template <class T>
  [[nodiscard]] std::vector<T> some(std::size_t quick, std::vector<T> all) const {
    if (depth == Depth::quick) all.resize(quick);
    return all;
  }

  Precision precision;
  Depth depth;
  DType type = autocast_type(precision);
  std::vector<OpCase> cases;

 private:
  bool unaligned_ = false;
};

constexpr double kFp32Tolerance = 2e-5;

void add_elementwise_cases(CaseList& list);
void add_fp8_cases(CaseList& list);
void add_gemm_cases(CaseList& list);
void add_loss_cases(CaseList& list);
void add_sequence_cases(CaseList& list);
void add_spatial_cases(CaseList& list);
void add_update_cases(CaseList& list);

}  // namespace ampbench
