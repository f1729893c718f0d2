// The steps' work, by the framework's operation and by kernel. Figures are for one average step.
#pragma once

#include "harness/timeline/steps.h"

namespace ampbench::timeline {

struct Operation {
  std::string name, shapes, values;  // The last two in PyTorch's notation.
  Phase phase = Phase::forward;
  Role role = Role::other;
  Arithmetic type = Arithmetic::unknown;  // Of its inputs.
  double calls = 0;
  double ms = 0;       // In its kernels; with no GPU, on the host.
  double slow_ms = 0;  // In matmul kernels with no tensor cores or with narrow loads.
  double tensor_core_ms = 0;
  double fastest_ms = 0;  // Its quickest call, which noise cannot lengthen as it does the sum.
  // Of a matmul, convolution or attention.
  double own_ms = 0;                            // Without the transposes and casts around its kernels.
  double flops = 0, elements = 0;               // Of one call; 0 where the shapes do not tell.
  Arithmetic arithmetic = Arithmetic::unknown;  // That its longest kernel did.
  std::string kernel;                           // The longest.
  std::string fallback;  // PyTorch's own slow implementation, where no library took it.
};

struct Kernel {
  std::string name;
  KernelClass kind = KernelClass::unknown;
  double calls = 0, ms = 0;
};

// Each with the longest first.
std::vector<Operation> operations_in(const Focus& focus, const Loop& loop, const Steps& steps);
std::vector<Kernel> kernels_in(const Focus& focus, const Steps& steps);

// When the CPU was in the abs, max and division that give an FP8 matmul its scales.
Coverage time_scaling_for_fp8(const Focus& focus);

// The convolutions that tried one algorithm after another.
struct Searches {
  Coverage time;
  int count = 0, distinct_shapes = 0;
};
Searches searches_in(const Focus& focus, const Steps& steps);

}  // namespace ampbench::timeline
