#include "kernels/layer_norm.h"

#include "kernels/column_sum.cuh"
#include "kernels/warp_row.cuh"

namespace ampbench::kernels {

// 8 bytes an element. The variance takes a second pass, since a sum of squares cancels when the mean is
// large.
// Asking for only four blocks on an SM keeps ptxas from spilling to fit eight.
__global__ void __launch_bounds__(kThreads, 4) layer_norm(LayerNormArgs args) {
  const unsigned row = warp_row();
  if (row >= args.rows) return;
  const unsigned width = args.width;
  const float* x = args.x + row * width;
  const float mean = row_reduce(
                         width, width, 0, Plus{}, [](unsigned, float value) { return value; }, x) /
                     static_cast<float>(width);
  const float squares = row_reduce(
      width, width, 0, Plus{}, [=](unsigned, float value) { return (value - mean) * (value - mean); }, x);
  const float inverse = rsqrtf(squares / static_cast<float>(width) + args.eps);
  row_map(
      width,
      [=](unsigned, float value, float weight, float bias) {
        return (value - mean) * inverse * weight + bias;
      },
      args.y + row * width, x, args.weight, args.bias);
  if (threadIdx.x % kWarp != 0) return;
  args.statistics[2 * row] = mean;
  args.statistics[2 * row + 1] = inverse;
}

// 12 bytes an element.
__global__ void __launch_bounds__(kThreads) layer_norm_backward(LayerNormBackwardArgs args) {
  const unsigned row = warp_row();
  if (row >= args.rows) return;
  const unsigned width = args.width;
  const float* x = args.x + row * width;
  const float* dy = args.dy + row * width;
  const float mean = args.statistics[2 * row];
  const float inverse = args.statistics[2 * row + 1];
  const float shift = row_reduce(
                          width, width, 0, Plus{}, [](unsigned, float d, float weight) { return d * weight; },
                          dy, args.weight) /
                      static_cast<float>(width);
  const float along = row_reduce(
      width, width, 0, Plus{},
      [=](unsigned, float d, float weight, float value) { return d * weight * (value - mean); }, dy,
      args.weight, x);
  const float slope = along * inverse * inverse / static_cast<float>(width);
  row_map(
      width,
      [=](unsigned, float d, float weight, float value) {
        return (d * weight - shift - (value - mean) * slope) * inverse;
      },
      args.dx + row * width, dy, args.weight, x);
}

// 8 bytes an element; the second pass over dy finds a block's share of it in the cache.
template <unsigned width>
__global__ void __launch_bounds__(kThreads) layer_norm_partials(LayerNormBackwardArgs args) {
  const auto load_dy = [&](unsigned row, unsigned column) {
    return load<width>(args.dy + row * args.width + column);
  };
  sum_columns<width>(args.rows, args.width, args.weight_partials + blockIdx.y * args.width,
                     [&](unsigned row, unsigned column) {
                       const float mean = args.statistics[2 * row];
                       const float inverse = args.statistics[2 * row + 1];
                       return combine<width>(
                           column, [=](unsigned, float dy, float x) { return dy * (x - mean) * inverse; },
                           load_dy(row, column), load<width>(args.x + row * args.width + column));
                     });
  sum_columns<width>(args.rows, args.width, args.bias_partials + blockIdx.y * args.width, load_dy);
}

// 8 bytes an element.
__global__ void __launch_bounds__(kThreads, 4) rms_norm(RmsNormArgs args) {
  const unsigned row = warp_row();
  if (row >= args.rows) return;
  const unsigned width = args.width;
  const float* x = args.x + row * width;
  const float squares = row_reduce(
      width, width, 0, Plus{}, [](unsigned, float value) { return value * value; }, x);
  const float inverse = rsqrtf(squares / static_cast<float>(width) + args.eps);
  row_map(
      width, [=](unsigned, float value, float weight) { return value * inverse * weight; },
      args.out + row * width, x, args.weight);
  if (threadIdx.x % kWarp == 0) args.inverses[row] = inverse;
}

// 12 bytes an element.
__global__ void __launch_bounds__(kThreads, 4) rms_norm_backward(RmsNormArgs args) {
  const unsigned row = warp_row();
  if (row >= args.rows) return;
  const unsigned width = args.width;
  const float* x = args.x + row * width;
  const float* dy = args.dy + row * width;
  const float inverse = args.inverses[row];
  const float along = row_reduce(
      width, width, 0, Plus{},
      [](unsigned, float d, float weight, float value) { return d * weight * value; }, dy, args.weight, x);
  const float slope = along * inverse * inverse / static_cast<float>(width);
  row_map(
      width,
      [=](unsigned, float d, float weight, float value) { return (d * weight - value * slope) * inverse; },
      args.out + row * width, dy, args.weight, x);
}

// 8 bytes an element.
template <unsigned width>
__global__ void __launch_bounds__(kThreads) rms_norm_partials(RmsNormArgs args) {
  sum_columns<width>(args.rows, args.width, args.weight_partials + blockIdx.y * args.width,
                     [&](unsigned row, unsigned column) {
                       const float inverse = args.inverses[row];
                       const unsigned at = row * args.width + column;
                       return combine<width>(
                           column, [=](unsigned, float dy, float x) { return dy * x * inverse; },
                           load<width>(args.dy + at), load<width>(args.x + at));
                     });
}

Kernel<RmsNormArgs> rms_norm_kernel() { return rms_norm; }
Kernel<RmsNormArgs> rms_norm_backward_kernel() { return rms_norm_backward; }
Kernel<RmsNormArgs> rms_norm_partials_kernel(bool vectors) {
  return vectors ? rms_norm_partials<4> : rms_norm_partials<1>;
}

Kernel<LayerNormArgs> layer_norm_kernel() { return layer_norm; }
Kernel<LayerNormBackwardArgs> layer_norm_backward_kernel() { return layer_norm_backward; }
Kernel<LayerNormBackwardArgs> layer_norm_partials_kernel(bool vectors) {
  return vectors ? layer_norm_partials<4> : layer_norm_partials<1>;
}

}  // namespace ampbench::kernels
