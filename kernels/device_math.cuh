// The device's own functions, for the formulas that the CPU shares.
#pragma once

#include "harness/core/formulas.h"

namespace ampbench::kernels {

struct DeviceMath {
  __device__ static float erf(float x) { return erff(x); }
  __device__ static float exp(float x) { return expf(x); }
  __device__ static float tanh(float x) { return tanhf(x); }
};

}  // namespace ampbench::kernels
