// One card, with the stream and the library handles that all its work goes through.
#pragma once

#include <cublasLt.h>

#include <algorithm>

#include "harness/backend/backend.h"
#include "harness/backend/cuda/status.h"

namespace ampbench::cuda {

struct Gpu {
  explicit Gpu(int index);

  [[nodiscard]] int capability() const { return properties.major * 10 + properties.minor; }
  [[nodiscard]] bool is_kepler() const { return capability() < 50; }
  [[nodiscard]] bool has_tensor_cores() const;
  [[nodiscard]] std::size_t free_bytes() const;
  [[nodiscard]] std::size_t headroom_bytes() const { return std::min<std::size_t>(room / 8, 1 << 30); }
  // The largest workspace beside a case's own tensors, whatever else is on the card now.
  [[nodiscard]] std::size_t workspace_limit(std::size_t own_bytes) const {
    const std::size_t spare = room - std::min(room, own_bytes);
    return spare - std::min(spare / 2, headroom_bytes());
  }
  [[nodiscard]] Buffer allocate(std::size_t bytes) const;
  [[nodiscard]] Buffer device_copy(const void* host, std::size_t bytes) const;

  int index;
  cudaDeviceProp properties{};
  Owned<cudaStream_t> stream;
  Owned<cublasHandle_t> blas;
  Owned<cublasLtHandle_t> blas_lt;  // Null on Kepler.
  std::size_t room = 0;             // What was free before any case.
};

// The largest power of two, up to 256, that divides the tensor's address.
inline Index address_alignment(const Tensor& tensor) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(tensor.data()) | kAlignment;
  return static_cast<Index>(bits & (~bits + 1));
}

}  // namespace ampbench::cuda
