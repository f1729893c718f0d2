#include <fmt/format.h>

#include <cmath>

#include "harness/backend/check/case_list.h"

namespace ampbench {
namespace {

// Rounding leaves no freedom, so every bit must agree.
void add_quantizing(CaseList& list, const Tensor& x, DType type) {
  const Index rows = padded_for_fp8(x.shape[0]);
  const Index columns = padded_for_fp8(x.shape[1]);
  const Tensor largest = Tensor::make(DType::f32, {1});
  const Tensor plain = Tensor::make(type, {rows, columns});
  const Tensor transposed = Tensor::make(type, {columns, rows});
  list.add(Amax{x, largest});
  list.add(Quantize{
      .x = x, .largest = largest, .plain = plain, .transposed = transposed, .scale = largest.like()});
  if (list.depth == Depth::quick) return;
  list.add(Quantize{.x = x, .largest = largest, .plain = plain.like(), .scale = largest.like()});
  list.add(Quantize{.x = x, .largest = largest, .transposed = transposed.like(), .scale = largest.like()});
}

void add_quantize_case(CaseList& list, DType from, DType to, const Shape& shape, Alignment alignment) {
  list.begin(fmt::format("quantize {} to {} {}", name_of(from), name_of(to), shape_text(shape)), 0,
             alignment);
  add_quantizing(list, list.random(from, shape, -3, 2), to);
}

// The largest value makes the scale 1, so that these meet FP8's own ties and subnormals.
void add_fp8_edge_cases(CaseList& list, DType type) {
  const Values edges{-largest_fp8(type),
                     1 + 0x1p-4,
                     1 + 0x3p-4,
                     1 + 0x1p-3,
                     1 + 0x3p-3,
                     0x1p-9,
                     0x1p-10,
                     0x3p-10,
                     0x1p-16,
                     0x1p-17,
                     -0x3p-17,
                     0,
                     NAN};
  const Shape shape{1, std::ssize(edges)};
  list.begin("quantize special values to " + name_of(type), 0);
  add_quantizing(list, list.given(list.output(DType::f32, shape), edges), type);
  list.begin("quantize zeros to " + name_of(type), 0);
  add_quantizing(list, list.given(list.output(DType::bf16, shape), Values(edges.size())), type);
  list.begin("uniform in " + name_of(type), 0);
  list.add(Uniform{.out = list.output(type, {1031}), .key = 7, .low = -2, .high = 2});
}

// A linear layer's three matmuls. Even into FP32, FP8 tensor cores keep only about 14 bits of a sum.
void add_scaled_gemm_case(CaseList& list, const Shape& size) {
  const auto [m, n, k] = std::tuple(size[0], size[1], size[2]);
  list.begin(fmt::format("scaled gemm {}x{}x{}", m, n, k), list.rounding_tolerance());
  ScaledGemm op{.a = list.random(DType::e4m3, {m, k}, -400, 400),
                .b = list.random(DType::e4m3, {n, k}, -400, 400),
                .a_scale = list.scalar(DType::f32, 0.003),
                .b_scale = list.scalar(DType::f32, 0.0007),
                .c = list.output(DType::bf16, {m, n}),
                .bias = list.random(DType::bf16, {n}),
                .fast_accumulation = true};
  list.add(op);
  op.a = list.random(DType::e5m2, {m, k}, -50000, 50000);
  op.bias = {};
  op.fast_accumulation = false;
  list.add(op);
  op.c = list.output(DType::f32, {m, n});
  list.add(op);
}

}  // namespace

void add_fp8_cases(CaseList& list) {
  for (const DType to : {DType::e4m3, DType::e5m2}) {
    for (const DType from : {DType::bf16, DType::f32}) {
      for (const Shape& shape : list.some<Shape>(2, {{19, 80}, {70, 13}, {1, 1}, {130, 144}}))
        add_quantize_case(list, from, to, shape, Alignment::aligned);
      if (list.depth == Depth::full) add_quantize_case(list, from, to, {5, 32}, Alignment::unaligned);
    }
    add_fp8_edge_cases(list, to);
  }
  for (const Shape& size : list.some<Shape>(1, {{13, 32, 48}, {1, 16, 16}, {64, 80, 128}}))
    add_scaled_gemm_case(list, size);
}

}  // namespace ampbench
