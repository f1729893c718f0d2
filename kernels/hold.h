// The kernel that stalls a stream, so that work can be queued whole before any of it runs.
#pragma once

#include "kernels/kernel.h"

namespace ampbench::kernels {

// Keeps the stream busy until the host sets `released`. Both flags are in pinned host memory.
struct HoldArgs {
  const volatile int* released;
  volatile int* gave_up;
};
Kernel<HoldArgs> hold_kernel();

}  // namespace ampbench::kernels
