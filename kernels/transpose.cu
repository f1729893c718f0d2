// Each reads and writes every element once.
#include "kernels/transpose.h"

#include <vector_types.h>

namespace ampbench::kernels {

template <class Element>
__global__ void __launch_bounds__(kThreads) gather_transpose(TransposeArgs args) {
  const unsigned count = args.outer * args.first * args.second * args.inner;
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < count; i += gridDim.x * kThreads) {
    const unsigned first = i / args.inner % args.first;
    const unsigned second = i / args.inner / args.first % args.second;
    const unsigned outer = i / args.inner / args.first / args.second;
    const unsigned from = ((outer * args.first + first) * args.second + second) * args.inner + i % args.inner;
    static_cast<Element*>(args.out)[i] = static_cast<const Element*>(args.in)[from];
  }
}

// Through shared memory, so that both the loads and the stores coalesce.
template <class Element>
__global__ void __launch_bounds__(kThreads) tile_transpose(TransposeArgs args) {
  constexpr unsigned kTile = kTransposeTile;
  __shared__ Element
      tile[kTile][kTile + 4 / sizeof(Element)];  // A bank of padding, so columns do not conflict.
  const unsigned across = (args.second + kTile - 1) / kTile;
  const unsigned down = (args.first + kTile - 1) / kTile;
  const unsigned second = blockIdx.x % across * kTile;
  const unsigned first = blockIdx.x / across % down * kTile;
  const unsigned start = blockIdx.x / across / down * args.first * args.second;
  const unsigned lane = threadIdx.x % kTile;
#pragma unroll
  for (unsigned pass = 0; pass < kTile; pass += kThreads / kTile) {
    const unsigned row = pass + threadIdx.x / kTile;
    if (first + row < args.first && second + lane < args.second) {
      tile[row][lane] =
          static_cast<const Element*>(args.in)[start + (first + row) * args.second + second + lane];
    }
  }
  __syncthreads();
#pragma unroll
  for (unsigned pass = 0; pass < kTile; pass += kThreads / kTile) {
    const unsigned row = pass + threadIdx.x / kTile;
    if (second + row < args.second && first + lane < args.first) {
      static_cast<Element*>(args.out)[start + (second + row) * args.first + first + lane] = tile[lane][row];
    }
  }
}

template <class Element>
__global__ void __launch_bounds__(kThreads) copy_columns(CopyColumnsArgs args) {
  for (unsigned i = blockIdx.x * kThreads + threadIdx.x; i < args.count; i += gridDim.x * kThreads) {
    const unsigned column = i % args.out_width;
    const long long from = static_cast<long long>(column) + args.offset;
    Element value{};
    if (from < 0) {
      if (args.prefix != nullptr) value = static_cast<const Element*>(args.prefix)[column];
    } else if (from < args.in_width) {
      value = static_cast<const Element*>(args.in)[i / args.out_width * args.in_width + from];
    }
    static_cast<Element*>(args.out)[i] = value;
  }
}

Kernel<CopyColumnsArgs> copy_columns_kernel(unsigned element_bytes) {
  if (element_bytes == 16) return copy_columns<uint4>;
  return element_bytes == 4 ? copy_columns<unsigned> : copy_columns<unsigned short>;
}

Kernel<TransposeArgs> gather_transpose_kernel(unsigned element_bytes) {
  if (element_bytes == 16) return gather_transpose<uint4>;
  return element_bytes == 4 ? gather_transpose<unsigned> : gather_transpose<unsigned short>;
}

Kernel<TransposeArgs> tile_transpose_kernel(unsigned element_bytes) {
  return element_bytes == 4 ? tile_transpose<unsigned> : tile_transpose<unsigned short>;
}

}  // namespace ampbench::kernels
