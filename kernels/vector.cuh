// Loads and stores of 16 bytes, with arithmetic in FP32.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "kernels/kernel.h"

namespace ampbench::kernels {

__device__ inline float widen(float x) { return x; }
__device__ inline float widen(__half x) { return __half2float(x); }
__device__ inline float widen(__nv_bfloat16 x) { return __bfloat162float(x); }

__device__ inline void assign(float& to, float x) { to = x; }
__device__ inline void assign(__half& to, float x) { to = __float2half_rn(x); }
__device__ inline void assign(__nv_bfloat16& to, float x) { to = __float2bfloat16_rn(x); }
__device__ inline void assign(int& to, float x) { to = static_cast<int>(floorf(x)); }

template <class T>
__device__ inline float rounded(float x) {
  T narrow;
  assign(narrow, x);
  return widen(narrow);
}

template <class T>
constexpr unsigned kWidth = 16 / sizeof(T);

template <unsigned width>
struct Floats {
  float at[width];
};

// An access of `width` elements, which is 1 or a multiple of 16 bytes.
template <unsigned width, class T>
__device__ inline Floats<width> load(const T* from) {
  Floats<width> values;
  if constexpr (width == 1) {
    values.at[0] = widen(*from);
  } else {
#pragma unroll
    for (unsigned first = 0; first < width; first += kWidth<T>) {
      const uint4 bits = *reinterpret_cast<const uint4*>(from + first);
#pragma unroll
      for (unsigned i = 0; i < kWidth<T>; ++i)
        values.at[first + i] = widen(reinterpret_cast<const T*>(&bits)[i]);
    }
  }
  return values;
}

template <unsigned width, class T>
__device__ inline void store(T* to, const Floats<width>& values) {
  if constexpr (width == 1) {
    assign(*to, values.at[0]);
  } else {
#pragma unroll
    for (unsigned first = 0; first < width; first += kWidth<T>) {
      uint4 bits;
#pragma unroll
      for (unsigned i = 0; i < kWidth<T>; ++i) assign(reinterpret_cast<T*>(&bits)[i], values.at[first + i]);
      *reinterpret_cast<uint4*>(to + first) = bits;
    }
  }
}

template <class... T>
__device__ inline bool all_aligned(const T*... pointers) {
  return (reinterpret_cast<unsigned long long>(pointers) | ...) % 16 == 0;
}

template <unsigned width>
struct Width {
  static constexpr unsigned kValue = width;
};

// Calls visit(Width, index) over [0, count), shared among `threads`: by vectors where `vectors` allows, and
// by single elements for the rest.
template <unsigned width, class Visit>
__device__ inline void sweep(unsigned count, bool vectors, unsigned thread, unsigned threads, Visit visit) {
  const unsigned whole = vectors ? count / width : 0;
  for (unsigned i = thread; i < whole; i += threads) visit(Width<width>{}, i * width);
#pragma unroll 1
  for (unsigned i = whole * width + thread; i < count; i += threads) visit(Width<1>{}, i);
}

template <unsigned width, class Formula, class... Loaded>
__device__ inline Floats<width> combine(unsigned first, Formula formula, const Loaded&... loaded) {
  Floats<width> results;
#pragma unroll
  for (unsigned i = 0; i < width; ++i) results.at[i] = formula(first + i, loaded.at[i]...);
  return results;
}

// out[i] = formula(i, in[i]...) across the grid. `out` may be one of the inputs.
template <class Formula, class Out, class... In>
__device__ inline void map(unsigned count, Formula formula, Out* out, const In*... in) {
  constexpr unsigned kWidest = ((sizeof(Out) == 2) || ... || (sizeof(In) == 2)) ? 8 : 4;
  sweep<kWidest>(count, all_aligned(out, in...), blockIdx.x * kThreads + threadIdx.x, gridDim.x * kThreads,
                 [&](auto step, unsigned i) {
                   constexpr unsigned kStep = decltype(step)::kValue;
                   store(out + i, combine<kStep>(i, formula, load<kStep>(in + i)...));
                 });
}

template <class T>
struct Tag {
  using Type = T;
};

// Calls pick(Tag<T>) for the C++ type of a floating-point DType. An integer gets a null kernel, which no
// launch accepts.
template <class Pick>
auto with_type(DType type, const Pick& pick) -> decltype(pick(Tag<float>{})) {
  switch (type) {
    case DType::f32:
      return pick(Tag<float>{});
    case DType::f16:
      return pick(Tag<__half>{});
    case DType::bf16:
      return pick(Tag<__nv_bfloat16>{});
    case DType::i32:
    case DType::u8:
    case DType::e4m3:
    case DType::e5m2:
      break;
  }
  return nullptr;
}

}  // namespace ampbench::kernels
