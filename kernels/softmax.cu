#include "kernels/softmax.h"

#include "kernels/warp_row.cuh"

namespace ampbench::kernels {

constexpr float kLowest = -3.402823466e38F;

__device__ inline unsigned keys_seen(const SoftmaxArgs& args, unsigned row) {
  return args.causal ? min(args.keys, row % args.matrix_rows / args.group + 1) : args.keys;
}

// Reads and writes each element once.
template <class T>
__global__ void __launch_bounds__(kThreads) softmax(SoftmaxArgs args) {
  const unsigned row = warp_row();
  if (row >= args.rows) return;
  const unsigned seen = keys_seen(args, row);
  const T* x = static_cast<const T*>(args.in) + row * args.keys;
  const float largest = row_reduce(
      seen, args.keys, kLowest, Larger{}, [](unsigned, float value) { return value; }, x);
  const float inverse =
      1 / row_reduce(
              seen, args.keys, 0, Plus{}, [=](unsigned, float value) { return expf(value - largest); }, x);
  row_map(
      args.keys, [=](unsigned i, float value) { return i < seen ? expf(value - largest) * inverse : 0; },
      static_cast<T*>(args.out) + row * args.keys, x);
}

// Reads y and dy, and writes dx.
template <class T>
__global__ void __launch_bounds__(kThreads) softmax_backward(SoftmaxArgs args) {
  const unsigned row = warp_row();
  if (row >= args.rows) return;
  const unsigned seen = keys_seen(args, row);
  const T* y = static_cast<const T*>(args.in) + row * args.keys;
  const T* dy = static_cast<const T*>(args.dy) + row * args.keys;
  const float mean = row_reduce(
      seen, args.keys, 0, Plus{}, [](unsigned, float share, float d) { return share * d; }, y, dy);
  row_map(
      args.keys, [=](unsigned i, float share, float d) { return i < seen ? share * (d - mean) : 0; },
      static_cast<T*>(args.out) + row * args.keys, y, dy);
}

// With a vocabulary such as 50,257 most rows start off a 16-byte boundary, so single elements lead up to one.
template <class T, class Visit>
__device__ inline void sweep_from_boundary(unsigned count, const T* in, const T* out, Visit visit) {
  const auto past_boundary = static_cast<unsigned>(reinterpret_cast<unsigned long long>(in) % 16 / sizeof(T));
  const unsigned to_boundary = (kWidth<T> - past_boundary) % kWidth<T>;
  const unsigned lead = to_boundary < count ? to_boundary : count;
  if (threadIdx.x < lead) visit(Width<1>{}, threadIdx.x);
  sweep<kWidth<T>>(count - lead, all_aligned(in + lead, out + lead), threadIdx.x, kThreads,
                   [&](auto step, unsigned i) { visit(step, lead + i); });
}

// Reads the logits once: each thread rescales its sum whenever its running maximum rises.
template <class T>
__global__ void __launch_bounds__(kThreads) cross_entropy(CrossEntropyArgs args) {
  const T* logits = static_cast<const T*>(args.logits) + blockIdx.x * args.classes;
  float largest = kLowest;
  float sum = 0;
  sweep_from_boundary(args.classes, logits, logits, [&](auto step, unsigned i) {
    const auto values = load<decltype(step)::kValue>(logits + i);
    const float before = largest;
    for (const float value : values.at) largest = fmaxf(largest, value);
    sum *= expf(before - largest);
    for (const float value : values.at) sum += expf(value - largest);
  });
  const float overall = block_reduce(largest, Larger{});
  const float log_sum = overall + logf(block_reduce(sum * expf(largest - overall)));
  if (threadIdx.x != 0) return;
  args.log_sums[blockIdx.x] = log_sum;
  args.terms[blockIdx.x] = -rounded<T>(widen(logits[args.labels[blockIdx.x]]) - log_sum);
}

// Reads the logits and writes their gradient.
template <class T>
__global__ void __launch_bounds__(kThreads) cross_entropy_backward(CrossEntropyArgs args) {
  const T* logits = static_cast<const T*>(args.logits) + blockIdx.x * args.classes;
  T* dlogits = static_cast<T*>(args.dlogits) + blockIdx.x * args.classes;
  const float factor = rounded<T>(args.weight * (args.scale != nullptr ? *args.scale : 1));
  const float log_sum = args.log_sums[blockIdx.x];
  const auto label = static_cast<unsigned>(args.labels[blockIdx.x]);
  const auto gradient = [=](unsigned i, float logit) {
    return factor * (expf(rounded<T>(logit - log_sum)) - (i == label ? 1.0F : 0.0F));
  };
  sweep_from_boundary(args.classes, logits, dlogits, [&](auto step, unsigned i) {
    constexpr unsigned kStep = decltype(step)::kValue;
    store(dlogits + i, combine<kStep>(i, gradient, load<kStep>(logits + i)));
  });
}

Kernel<SoftmaxArgs> softmax_kernel(DType type) {
  return with_type(type,
                   [](auto tag) -> Kernel<SoftmaxArgs> { return softmax<typename decltype(tag)::Type>; });
}

Kernel<SoftmaxArgs> softmax_backward_kernel(DType type) {
  return with_type(
      type, [](auto tag) -> Kernel<SoftmaxArgs> { return softmax_backward<typename decltype(tag)::Type>; });
}

Kernel<CrossEntropyArgs> cross_entropy_kernel(DType type) {
  return with_type(
      type, [](auto tag) -> Kernel<CrossEntropyArgs> { return cross_entropy<typename decltype(tag)::Type>; });
}

Kernel<CrossEntropyArgs> cross_entropy_backward_kernel(DType type) {
  return with_type(type, [](auto tag) -> Kernel<CrossEntropyArgs> {
    return cross_entropy_backward<typename decltype(tag)::Type>;
  });
}

}  // namespace ampbench::kernels
