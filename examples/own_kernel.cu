// A CUDA kernel in two forms: do 16-byte loads make y += a * x faster?
//   own_kernel --elements 1048576,67108864 --cold-l2
#include <ampbench/ampbench.h>
#include <cuda_runtime_api.h>

#include <stdexcept>

namespace {

constexpr unsigned kThreads = 256;

__global__ void saxpy_scalar(float a, const float* x, float* y, unsigned count) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

__global__ void saxpy_float4(float a, const float* x, float* y, unsigned count) {
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= count) return;
  const float4 from = reinterpret_cast<const float4*>(x)[i];
  float4& to = reinterpret_cast<float4*>(y)[i];
  to = {to.x + a * from.x, to.y + a * from.y, to.z + a * from.z, to.w + a * from.w};
}

void saxpy(ampbench::State& state) {
  if (!state.on_gpu()) state.skip("it needs a GPU");
  const std::int64_t elements = state.number("elements");
  if (elements <= 0 || elements > INT32_MAX || elements % 4 != 0)
    state.skip("elements must be a multiple of 4, below 2^31");
  const bool wide = state.text("loads") == "float4";
  const auto kernel = wide ? saxpy_float4 : saxpy_scalar;
  const auto count = static_cast<unsigned>(wide ? elements / 4 : elements);
  const unsigned blocks = (count + kThreads - 1) / kThreads;
  const float* x = state.allocate<float>(elements);
  auto* y = state.allocate<float>(elements);

  state.set_flops(2.0 * static_cast<double>(elements));
  state.set_bytes(3.0 * static_cast<double>(elements) * sizeof(float));
  state.measure([&] {
    kernel<<<blocks, kThreads, 0, state.stream()>>>(2.0F, x, y, count);
    // A launch that fails takes no time, and would pass for a fast one.
    if (const cudaError_t error = cudaGetLastError()) throw std::runtime_error(cudaGetErrorString(error));
  });
}

}  // namespace

int main(int argc, char** argv) {
  const auto benchmark = ampbench::Benchmark("saxpy", saxpy)
                             .axis("elements", {1 << 20, 1 << 26})
                             .text_axis("loads", {"scalar", "float4"})
                             .compare_along("loads");
  return ampbench::run(argc, argv, {benchmark});
}
