#include <fmt/format.h>

#include "harness/backend/check/case_list.h"

namespace ampbench {
namespace {

struct GemmSize {
  Index batch, m, n, k;
  Alignment alignment = Alignment::aligned;
};

void add_gemm_case(CaseList& list, const GemmSize& size, bool transpose_a, bool transpose_b) {
  const Math math = matmul_math(list.precision);
  list.begin(fmt::format("gemm {}{} {}x{}x{} batch {}", transpose_a ? 'T' : 'N', transpose_b ? 'T' : 'N',
                         size.m, size.n, size.k, size.batch),
             list.library_tolerance(math), size.alignment);
  const auto matrix = [&](Index rows, Index columns, bool transposed) {
    Shape shape = transposed ? Shape{columns, rows} : Shape{rows, columns};
    if (size.batch > 1) shape.insert(shape.begin(), size.batch);
    return list.output(list.type, shape);
  };
  Gemm gemm{.a = list.random(matrix(size.m, size.k, transpose_a)),
            .b = list.random(matrix(size.k, size.n, transpose_b)),
            .c = matrix(size.m, size.n, /*transposed=*/false),
            .transpose_a = transpose_a,
            .transpose_b = transpose_b,
            .math = math,
            .alpha = 0.375F};
  list.add(gemm);
  if (size.batch > 1) return;
  gemm.alpha = 1;
  gemm.bias = list.random(list.type, {size.n});
  list.add(gemm);
}

}  // namespace

void add_gemm_cases(CaseList& list) {
  for (const GemmSize& size : list.some<GemmSize>(1, {{1, 13, 7, 29},
                                                      {1, 1, 1, 1},
                                                      {1, 32, 48, 64},
                                                      {1, 16, 24, 40, Alignment::unaligned},
                                                      {3, 9, 11, 5},
                                                      {4, 16, 16, 8}})) {
    for (const bool transpose_a : {false, true}) {
      for (const bool transpose_b : {false, true}) add_gemm_case(list, size, transpose_a, transpose_b);
    }
  }
}

}  // namespace ampbench
