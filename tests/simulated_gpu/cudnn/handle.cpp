#include "tests/simulated_gpu/cudnn/handle.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/simulated_gpu/doubles/memory.h"

// The real cuDNN never sees one.
struct cudnnContext {
  cudaStream_t stream = nullptr;
};

namespace ampbench::simulated {
namespace {

std::set<cudnnHandle_t>& live_handles = *new std::set<cudnnHandle_t>;

}  // namespace

void require_handle(cudnnHandle_t handle) {
  require_param(live_handles.contains(handle), "a cuDNN handle that is null or destroyed");
}

void require_space(const Space& space, std::size_t needed) {
  require_param(space.bytes >= needed && is_device_range(space.start, space.bytes),
                "a workspace or a reserve that is too small, or outside device memory");
  // A guess: what kernels that move 16 bytes at a time would need.
  require_param(needed == 0 || is_aligned_to(space.start, 16), "a workspace not aligned to 16 bytes");
}

void enqueue_on(cudnnHandle_t handle, const char* kernel, const Space& workspace, const Work& work) {
  require_handle(handle);
  ++device().counters.library_calls;
  enqueue(handle->stream, {"cudaLaunchKernelExC_v11060", Traced::Kind::kernel, kernel}, [=] {
    // First, so that an operand that lies in the workspace is spoilt.
    poison(workspace.start, std::min<std::size_t>(workspace.bytes, 1 << 16));
    work();
  });
}

bool holds_on_device(bool holds, const char* rule) {
  if (holds) return true;
  note_refusal(rule);
  device().sticky_error = cudaErrorIllegalAddress;
  return false;
}

// cuDNN names any key that is missing. The limits are the programming guide's, by compute capability.
std::string description_of(const Card& card) {
  const bool turing = card.capability < 80;
  const int ampere_or_hopper_kib = card.capability < 90 ? 163 : 227;
  return fmt::format(
      R"({{"deviceVer": {}, "multiProcessorCount": {}, "warpSize": 32, "maxSharedMemoryPerBlock": 49152, )"
      R"("maxSharedMemoryPerBlockOptin": {}, "reservedSharedMemoryPerBlock": {}, "maxRegistersPerSM": 65536, )"
      R"("maxCtasPerSM": {}, "maxThreadsPerBlock": 1024, "maxThreadsPerSM": {}, "regsPerBlock": 65536, )"
      R"("totalGlobalMem": {}, "smClockRateKHz": {}, "l2CacheSize": {}, "maxBlockSize": [1024, 1024, 64], )"
      R"("memClockRateKHz": {}, "maxGridSize": [2147483647, 65535, 65535], "supportCoopLaunch": 1, )"
      R"("pciDeviceId": 0, "isTccDriver": 0, "cudaDeviceId": 0, "driverVer": {}, "deviceName": "{}"}})",
      card.capability * 10, card.processors, (turing ? 64 : ampere_or_hopper_kib) * 1024, turing ? 0 : 1024,
      turing ? 16 : 32, turing ? 1024 : 2048, card.memory_bytes, card.sm_mhz * 1000, card.l2_bytes,
      card.memory_mhz * 1000, CUDART_VERSION, card.name);
}

extern "C" {

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return library_call(CUDNN_STATUS_NOT_INITIALIZED, [&] {
    require_working_device();
    // The K80's cuDNN is 8, and these doubles stand on 9.
    if (card().capability < 50) throw Refusal<cudnnStatus_t>{CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH};
    require_no_capture("creating a handle, which allocates, during capture");
    live_handles.insert(*handle = new cudnnContext);
  });
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return cudnn_call([&] {
    require_handle(handle);
    live_handles.erase(handle);
    delete handle;
  });
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return cudnn_call([&] {
    require_handle(handle);
    handle->stream = stream;
  });
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t* stream) {
  return cudnn_call([&] {
    require_handle(handle);
    *stream = handle->stream;
  });
}

// The real cuDNN keeps some of what it allocates until the process ends.
[[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libcudnn\nleak:libnvrtc\n";
}
[[gnu::visibility("default")]] const char* __lsan_default_options() { return "print_suppressions=0"; }

// cuDNN unloads NVRTC after each use. Left in place, it loads once, and the suppressions can name it.
[[gnu::visibility("default")]] int dlclose(void* /*library*/) { return 0; }

}  // extern "C"
}  // namespace ampbench::simulated
