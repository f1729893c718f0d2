// g++ cannot parse kernel<<<...>>>(...), so the build rewrites it as a call of this.
#pragma once

#include "launch.h"

namespace ampbench::simulated {

// As with nvcc's own, a failure is left for cudaGetLastError.
template <class... Parameters>
auto chevrons(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t /*shared_bytes*/,
              cudaStream_t stream) {
  return [=](Parameters... arguments) {
    launch(reinterpret_cast<const void*>(kernel), grid, block, stream, [=] { kernel(arguments...); });
  };
}

}  // namespace ampbench::simulated
