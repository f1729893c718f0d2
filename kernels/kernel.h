// Each kernel takes one struct by value, and its family's header gives a function that picks the instance.
// That keeps the launching code out of nvcc, which speaks only C++17 in older toolkits.
#pragma once

#include "harness/core/portable.h"

namespace ampbench::kernels {

template <class Args>
using Kernel = void (*)(Args);

constexpr unsigned kThreads = 256;  // In every block.
constexpr unsigned kWarp = 32;
constexpr unsigned kRowsInBlock = kThreads / kWarp;  // Where each row has a warp.

// Elements in one 16-byte access.
constexpr unsigned vector_width(DType type) { return 16 / traits_of(type).bytes; }

}  // namespace ampbench::kernels
