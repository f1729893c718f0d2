#include "harness/backend/cuda/gpu.h"

#include <algorithm>

#include "harness/core/error.h"
#include "harness/core/tensor_cores.h"
#include "harness/core/text.h"
#include "kernels/hold.h"

namespace ampbench::cuda {
namespace {

// Before any library starts, since on a card that they have dropped they say only "not initialized".
void require_kernels(const Gpu& gpu) {
  cudaFuncAttributes attributes{};
  const cudaError_t status =
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernels::hold_kernel()));
  // Runtimes differ in which of the two they answer.
  if (status != cudaErrorNoKernelImageForDevice && status != cudaErrorInvalidDeviceFunction) {
    check(status, "loading the kernels");
    return;
  }
  cudaGetLastError();
  const char* toolkit = "a CUDA toolkit that knows it";
  if (gpu.capability() < 75) toolkit = gpu.is_kepler() ? "a CUDA 11.x toolkit" : "a CUDA 12.x toolkit";
  throw Error(
      "this build has no kernels for the {} (compute capability {}.{}); build with {} and "
      "-DCMAKE_CUDA_ARCHITECTURES={}, as docs/old-cards.md shows",
      gpu.properties.name, gpu.properties.major, gpu.properties.minor, toolkit, gpu.capability());
}

}  // namespace

Gpu::Gpu(int index) : index(index) {
  check(cudaSetDevice(index), "selecting the GPU");
  check(cudaGetDeviceProperties(&properties, index), "reading the GPU's properties");
  require_kernels(*this);
  // A created stream, because the default one cannot be captured.
  stream =
      make_owned("creating a stream", cudaStreamCreateWithFlags, cudaStreamDestroy, cudaStreamNonBlocking);
  blas = make_owned("starting cuBLAS", cublasCreate, cublasDestroy);
  check(cublasSetStream(blas.get(), stream.get()), "giving cuBLAS its stream");
  if (!is_kepler()) blas_lt = make_owned("starting cuBLASLt", cublasLtCreate, cublasLtDestroy);
  room = free_bytes();
}

bool Gpu::has_tensor_cores() const { return ampbench::has_tensor_cores(properties.name, capability()); }

Buffer Gpu::allocate(std::size_t bytes) const {
  void* memory = nullptr;
  if (bytes == 0) return nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status != cudaSuccess) {
    fail(status,
         fmt::format("allocating {} on the {}", human_bytes(static_cast<double>(bytes)), properties.name)
             .c_str());
  }
  return {static_cast<std::byte*>(memory), cudaFree};
}

Buffer Gpu::device_copy(const void* host, std::size_t bytes) const {
  Buffer copy = allocate(bytes);
  // From pageable memory, the call returns only once it has taken its own copy.
  if (bytes > 0)
    check(cudaMemcpyAsync(copy.get(), host, bytes, cudaMemcpyHostToDevice, stream.get()),
          "copying a table to the GPU");
  return copy;
}

std::size_t Gpu::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading the GPU's free memory");
  return free;
}

}  // namespace ampbench::cuda
