// NVRTC keeps what it compiles in CUDA's disk cache, so only a user's first start pays for cuDNN's compiling.
#pragma once

#include <string>

namespace ampbench::cuda {

// "off", "empty" or "filled". Versions are as CUDA gives them: 12090 for 12.9.
std::string compile_cache_state(int runtime_version, int driver_version);

}  // namespace ampbench::cuda
