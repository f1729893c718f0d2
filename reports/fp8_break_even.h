// From which size FP8 pays for its scaling, by the rows of bench_gemm.
#pragma once

#include "harness/results/results.h"

namespace ampbench {

struct Fp8BreakEven {
  std::string sentence;
  std::string shape;  // As in the rows' names; empty if FP8 loses at the largest.
};

// Empty unless the run has some shape in both BF16 and FP8 with its scaling.
std::optional<Fp8BreakEven> fp8_break_even(const Results& run);

}  // namespace ampbench
