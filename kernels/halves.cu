// Each reads its inputs once and writes its output once.
#include "kernels/halves.h"

#include "kernels/device_math.cuh"
#include "kernels/vector.cuh"

namespace ampbench::kernels {

// Calls visit(Width, row, column) for each pair, where `column` is within the first half.
template <class T, class Visit>
__device__ inline void sweep_pairs(unsigned pairs, unsigned half, bool aligned, Visit visit) {
  sweep<kWidth<T>>(pairs, aligned && half % kWidth<T> == 0, blockIdx.x * kThreads + threadIdx.x,
                   gridDim.x * kThreads, [&](auto step, unsigned i) { visit(step, i / half, i % half); });
}

__device__ inline float silu(float x) { return activate<ActivationKind::silu, DeviceMath>(x); }

template <class T>
__global__ void __launch_bounds__(kThreads) swiglu(SwiGluArgs args) {
  const T* x = static_cast<const T*>(args.x);
  T* y = static_cast<T*>(args.out);
  sweep_pairs<T>(args.pairs, args.half, all_aligned(x, y), [&](auto step, unsigned row, unsigned column) {
    constexpr unsigned kStep = decltype(step)::kValue;
    const unsigned first = row * 2 * args.half + column;
    const auto gated = [](unsigned, float gate, float up) { return silu(gate) * up; };
    store(y + row * args.half + column,
          combine<kStep>(0, gated, load<kStep>(x + first), load<kStep>(x + first + args.half)));
  });
}

template <class T>
__global__ void __launch_bounds__(kThreads) swiglu_backward(SwiGluArgs args) {
  const T* x = static_cast<const T*>(args.x);
  const T* dy = static_cast<const T*>(args.dy);
  T* dx = static_cast<T*>(args.out);
  sweep_pairs<T>(args.pairs, args.half, all_aligned(x, dy, dx),
                 [&](auto step, unsigned row, unsigned column) {
                   constexpr unsigned kStep = decltype(step)::kValue;
                   const unsigned first = row * 2 * args.half + column;
                   const auto gates = load<kStep>(x + first);
                   const auto ups = load<kStep>(x + first + args.half);
                   const auto gradients = load<kStep>(dy + row * args.half + column);
                   const auto to_gate = [](unsigned, float gate, float up, float d) {
                     return activation_gradient<ActivationKind::silu, DeviceMath>(gate, d * up);
                   };
                   const auto to_up = [](unsigned, float gate, float d) { return d * silu(gate); };
                   store(dx + first, combine<kStep>(0, to_gate, gates, ups, gradients));
                   store(dx + first + args.half, combine<kStep>(0, to_up, gates, gradients));
                 });
}

// The table is small, and stays in the cache.
template <class T>
__global__ void __launch_bounds__(kThreads) rotary(RotaryArgs args) {
  const T* x = static_cast<const T*>(args.x);
  T* y = static_cast<T*>(args.y);
  sweep_pairs<T>(
      args.pairs, args.half, all_aligned(x, y, args.table), [&](auto step, unsigned head, unsigned column) {
        constexpr unsigned kStep = decltype(step)::kValue;
        const unsigned first = head * 2 * args.half + column;
        auto low = load<kStep>(x + first);
        auto high = load<kStep>(x + first + args.half);
        if (head % args.heads < args.turned_heads) {
          const float* angles = args.table + head / args.heads % args.steps * 2 * args.half + column;
          const auto cosines = load<kStep>(angles);
          const auto sines = load<kStep>(angles + args.half);
#pragma unroll
          for (unsigned i = 0; i < kStep; ++i) {
            const float before = low.at[i];
            low.at[i] = before * cosines.at[i] - high.at[i] * sines.at[i];
            high.at[i] = high.at[i] * cosines.at[i] + before * sines.at[i];
          }
        }
        store(y + first, low);
        store(y + first + args.half, high);
      });
}

Kernel<SwiGluArgs> swiglu_kernel(DType type) {
  return with_type(type, [](auto tag) -> Kernel<SwiGluArgs> { return swiglu<typename decltype(tag)::Type>; });
}

Kernel<SwiGluArgs> swiglu_backward_kernel(DType type) {
  return with_type(
      type, [](auto tag) -> Kernel<SwiGluArgs> { return swiglu_backward<typename decltype(tag)::Type>; });
}

Kernel<RotaryArgs> rotary_kernel(DType type) {
  return with_type(type, [](auto tag) -> Kernel<RotaryArgs> { return rotary<typename decltype(tag)::Type>; });
}

}  // namespace ampbench::kernels
