// Included by force ahead of each .cu file, so that g++ compiles it as it stands.
#pragma once

#define __global__
#define __device__
#define __host__
#define __launch_bounds__(...)
// Blocks run in turn, so one copy serves them all. Thread-local only so that the linker gathers every such
// variable in one segment, which shared_memory.cpp can poison.
#define __shared__ static thread_local

#include <math.h>  // NOLINT(modernize-deprecated-headers): device code has no std::

#include <type_traits>

#include "tests/simulated_gpu/simt/builtins.h"

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  ampbench::simt::wait_for_block(file, line);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_xor) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  const std::uint64_t received =
      ampbench::simt::exchange_in_warp(mask, __builtin_bit_cast(Bits, value), lane_xor);
  return __builtin_bit_cast(T, static_cast<Bits>(received));
}

// Threads switch only at barriers and shuffles, so a plain addition is atomic.
template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  const T old = *address;
  *address = old + value;
  return old;
}

inline int atomicMax(int* address, int value) {
  const int old = *address;
  *address = value > old ? value : old;
  return old;
}

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
#define __expf expf  // glibc declares that name and does not export it.

// For floats these are fminf and fmaxf, which drop a NaN.
template <class A, class B, class T = std::common_type_t<A, B>>
T min(A a, B b) {
  return isnan(a) || static_cast<T>(b) < static_cast<T>(a) ? static_cast<T>(b) : static_cast<T>(a);
}

template <class A, class B, class T = std::common_type_t<A, B>>
T max(A a, B b) {
  return isnan(a) || static_cast<T>(b) > static_cast<T>(a) ? static_cast<T>(b) : static_cast<T>(a);
}
