// Each reads its inputs once and writes its output once.
#include "kernels/elementwise.h"

#include "harness/core/dispatch.h"
#include "harness/core/formulas.h"
#include "kernels/device_math.cuh"
#include "kernels/vector.cuh"

namespace ampbench::kernels {

template <class From, class To>
__global__ void __launch_bounds__(kThreads) cast(MapArgs args) {
  map(
      args.count, [](unsigned, float x) { return x; }, static_cast<To*>(args.out),
      static_cast<const From*>(args.a));
}

template <class A, class B>
__global__ void __launch_bounds__(kThreads) add(MapArgs args) {
  map(
      args.count, [](unsigned, float a, float b) { return a + b; }, static_cast<A*>(args.out),
      static_cast<const A*>(args.a), static_cast<const B*>(args.b));
}

template <ActivationKind kind, class T>
__global__ void __launch_bounds__(kThreads) activation(MapArgs args) {
  map(
      args.count, [](unsigned, float x) { return activate<kind, DeviceMath>(x); }, static_cast<T*>(args.out),
      static_cast<const T*>(args.a));
}

template <ActivationKind kind, class T>
__global__ void __launch_bounds__(kThreads) activation_backward(MapArgs args) {
  map(
      args.count, [](unsigned, float x, float dy) { return activation_gradient<kind, DeviceMath>(x, dy); },
      static_cast<T*>(args.out), static_cast<const T*>(args.a), static_cast<const T*>(args.b));
}

template <class T>
__global__ void __launch_bounds__(kThreads) dropout(DropoutArgs args) {
  const unsigned key = random_bits(args.key, *args.step);
  const float keep_scale = 1 / (1 - args.probability);
  map(
      args.count, [&](unsigned i, float x) { return drop(key, i, args.probability, keep_scale, x); },
      static_cast<T*>(args.y), static_cast<const T*>(args.x));
}

// Runs in set-up only, so it is simple rather than fast.
template <class T>
__global__ void __launch_bounds__(kThreads) uniform(UniformArgs args) {
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < args.count; i += gridDim.x * kThreads) {
    const unsigned first = i / args.inner % args.first;
    const unsigned second = i / args.inner / args.first % args.second;
    const unsigned outer = i / args.inner / args.first / args.second;
    const unsigned logical =
        ((outer * args.first + first) * args.second + second) * args.inner + i % args.inner;
    assign(static_cast<T*>(args.out)[i], random_uniform(args.key, logical, args.low, args.high));
  }
}

Kernel<MapArgs> cast_kernel(DType from, DType to) {
  const bool narrows = from == DType::f32;
  switch (narrows ? to : from) {
    case DType::f16:
      return narrows ? cast<float, __half> : cast<__half, float>;
    case DType::bf16:
      return narrows ? cast<float, __nv_bfloat16> : cast<__nv_bfloat16, float>;
    case DType::f32:
    case DType::i32:
    case DType::u8:
    case DType::e4m3:
    case DType::e5m2:
      break;
  }
  return nullptr;
}

Kernel<MapArgs> add_kernel(DType a, DType b) {
  return with_type(b, [&](auto tag) -> Kernel<MapArgs> {
    using B = typename decltype(tag)::Type;
    return a == DType::f32 ? add<float, B> : add<B, B>;
  });
}

template <ActivationKind kind>
Kernel<MapArgs> pick_activation(DType type, bool backward) {
  return with_type(type, [&](auto tag) -> Kernel<MapArgs> {
    using T = typename decltype(tag)::Type;
    return backward ? activation_backward<kind, T> : activation<kind, T>;
  });
}

Kernel<MapArgs> activation_kernel(ActivationKind kind, DType type) {
  return dispatch_activation(
      kind, [&](auto chosen) { return pick_activation<decltype(chosen)::kValue>(type, /*backward=*/false); });
}

Kernel<MapArgs> activation_backward_kernel(ActivationKind kind, DType type) {
  return dispatch_activation(
      kind, [&](auto chosen) { return pick_activation<decltype(chosen)::kValue>(type, /*backward=*/true); });
}

Kernel<DropoutArgs> dropout_kernel(DType type) {
  return with_type(type,
                   [](auto tag) -> Kernel<DropoutArgs> { return dropout<typename decltype(tag)::Type>; });
}

Kernel<UniformArgs> uniform_kernel(DType type) {
  if (type == DType::i32) return uniform<int>;
  return with_type(type,
                   [](auto tag) -> Kernel<UniformArgs> { return uniform<typename decltype(tag)::Type>; });
}

}  // namespace ampbench::kernels
