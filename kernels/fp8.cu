#include "kernels/fp8.h"

#ifndef __CUDACC_RTC__
#include <cuda_runtime_api.h>
#endif
#if CUDART_VERSION >= 11080
#include <cuda_fp8.h>
#endif

#include "harness/core/formulas.h"
#include "kernels/reduce.cuh"
#include "kernels/vector.cuh"

namespace ampbench::kernels {

// The first is the low byte. From compute capability 8.9 this is one instruction, if it is compiled for that.
template <DType type>
__device__ inline unsigned fp8_pair([[maybe_unused]] float first, [[maybe_unused]] float second) {
#if CUDART_VERSION >= 11080
  return __nv_cvt_float2_to_fp8x2(float2{first, second}, __NV_SATFINITE,
                                  type == DType::e4m3 ? __NV_E4M3 : __NV_E5M2);
#else
  return 0x7f7f;  // NaN. The backend refuses FP8 with such a toolkit.
#endif
}

// Reads x once.
template <class T>
__global__ void __launch_bounds__(kThreads) amax(AmaxArgs args) {
  const T* x = static_cast<const T*>(args.x);
  float largest = 0;
  sweep<kWidth<T>>(args.count, all_aligned(x), blockIdx.x * kThreads + threadIdx.x, gridDim.x * kThreads,
                   [&](auto step, unsigned i) {
                     for (const float value : load<decltype(step)::kValue>(x + i).at)
                       largest = fmaxf(largest, fabsf(value));
                   });
  largest = block_reduce(largest, Larger{});
  // Floats that are not negative have the order of their bits.
  if (threadIdx.x == 0) atomicMax(reinterpret_cast<int*>(args.largest), __float_as_int(largest));
}

constexpr unsigned kRun = 16;  // A thread's elements, which are one 16-byte store.
constexpr unsigned kRunsInRow = kQuantizeTile / kRun;

// x[row, column...], with zeros beyond its edges.
template <class T>
__device__ inline Floats<kRun> load_run(const QuantizeArgs& args, unsigned row, unsigned column) {
  const T* x = static_cast<const T*>(args.x);
  Floats<kRun> values{};
  if (row >= args.rows) return values;
  if (column + kRun <= args.columns && args.columns % kWidth<T> == 0 && all_aligned(x))
    return load<kRun>(x + row * args.columns + column);
#pragma unroll
  for (unsigned i = 0; i < kRun; ++i) {
    if (column + i < args.columns) values.at[i] = widen(x[row * args.columns + column + i]);
  }
  return values;
}

// Reads x once, and writes a byte for each element of each output. The transposed one goes through shared
// memory, so that its stores are 16 bytes too.
template <class T, DType type>
__global__ void __launch_bounds__(kThreads) quantize(QuantizeArgs args) {
  // A gap after every 16 rows puts the four runs of a column in different banks.
  __shared__ uint4 tile[kQuantizeTile * kRunsInRow + kRunsInRow];
  const unsigned across = (args.padded_columns + kQuantizeTile - 1) / kQuantizeTile;
  const unsigned top = blockIdx.x / across * kQuantizeTile;
  const unsigned left = blockIdx.x % across * kQuantizeTile;
  const unsigned line = threadIdx.x / kRunsInRow;  // A row of the tile, and then a column.
  const unsigned run = threadIdx.x % kRunsInRow;
  const float factor = fp8_factor(type, *args.largest);
  if (blockIdx.x == 0 && threadIdx.x == 0) *args.scale = 1 / factor;

  const Floats<kRun> values = load_run<T>(args, top + line, left + run * kRun);
  const auto rounded_word = [&](unsigned i) {
    return fp8_pair<type>(values.at[i] * factor, values.at[i + 1] * factor) |
           fp8_pair<type>(values.at[i + 2] * factor, values.at[i + 3] * factor) << 16;
  };
  const uint4 codes{rounded_word(0), rounded_word(4), rounded_word(8), rounded_word(12)};
  if (args.plain != nullptr && top + line < args.padded_rows && left + run * kRun < args.padded_columns)
    *reinterpret_cast<uint4*>(args.plain + (top + line) * args.padded_columns + left + run * kRun) = codes;
  if (args.transposed == nullptr) return;

  tile[threadIdx.x + line / kRun] = codes;
  __syncthreads();
  if (left + line >= args.padded_columns || top + run * kRun >= args.padded_rows) return;
  const unsigned char* column =
      reinterpret_cast<const unsigned char*>(tile + run * (kRun * kRunsInRow + 1)) + line;
  const auto column_word = [&](unsigned first) {
    unsigned word = 0;
#pragma unroll
    for (unsigned i = 0; i < 4; ++i)
      word |= static_cast<unsigned>(column[(first + i) * kQuantizeTile]) << (8 * i);
    return word;
  };
  *reinterpret_cast<uint4*>(args.transposed + (left + line) * args.padded_rows + top + run * kRun) =
      uint4{column_word(0), column_word(4), column_word(8), column_word(12)};
}

// Runs in set-up only, so it is simple rather than fast.
template <DType type>
__global__ void __launch_bounds__(kThreads) uniform_codes(UniformArgs args) {
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < args.count; i += gridDim.x * kThreads) {
    static_cast<unsigned char*>(args.out)[i] =
        static_cast<unsigned char>(fp8_pair<type>(random_uniform(args.key, i, args.low, args.high), 0));
  }
}

Kernel<AmaxArgs> amax_kernel(DType from) { return from == DType::f32 ? amax<float> : amax<__nv_bfloat16>; }

Kernel<QuantizeArgs> quantize_kernel(DType from, DType to) {
  if (from == DType::f32)
    return to == DType::e4m3 ? quantize<float, DType::e4m3> : quantize<float, DType::e5m2>;
  return to == DType::e4m3 ? quantize<__nv_bfloat16, DType::e4m3> : quantize<__nv_bfloat16, DType::e5m2>;
}

Kernel<UniformArgs> uniform_fp8_kernel(DType type) {
  return type == DType::e4m3 ? uniform_codes<DType::e4m3> : uniform_codes<DType::e5m2>;
}

}  // namespace ampbench::kernels
