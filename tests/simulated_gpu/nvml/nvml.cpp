// Signatures and codes are nvml.h's. The simulated programs link this library, so the backend's dlopen finds
// it loaded already, even on a machine that has the real one.
#include "tests/simulated_gpu/nvml/nvml.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace ampbench::simulated {
namespace {

enum Return {
  success = 0,
  uninitialized = 1,
  invalid = 2,
  unsupported = 3,
  not_found = 6,
  too_small = 7,
  no_driver = 9
};

NvmlState state;

template <class T>
Return report(const void* device, T* out, T value) {
  if (state.sessions == 0) return uninitialized;
  if (device != &state || out == nullptr) return invalid;
  *out = value;
  return success;
}

}  // namespace

NvmlState& nvml_state() { return state; }

#pragma GCC visibility push(default)
extern "C" {

int nvmlInit_v2() {
  if (!state.starts) return no_driver;
  ++state.sessions;
  return success;
}

int nvmlShutdown() {
  if (state.sessions == 0) return uninitialized;
  --state.sessions;
  return success;
}

int nvmlSystemGetDriverVersion(char* version, unsigned length) {
  if (state.sessions == 0) return uninitialized;
  return std::snprintf(version, length, "580.65.06") < static_cast<int>(length) ? success : too_small;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* id, void** device) {
  return std::strcmp(id, kPciBusId) == 0 ? report<void*>(&state, device, &state) : not_found;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  return std::strncmp(uuid, "GPU-", 4) == 0 ? report<void*>(&state, device, &state) : not_found;
}

// Only as a question about the count. It is asked by a process that has not powered the card on.
int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* records) {
  if (count == nullptr || (*count > 0 && records == nullptr)) return invalid;
  const unsigned running = std::getenv("AMPBENCH_SIMULATED_NEIGHBOUR") != nullptr ? 1 : 0;
  const Return outcome = report(device, count, running);
  return outcome == success && running > 0 ? too_small : outcome;
}

int nvmlDeviceGetClockInfo(void* device, int type, unsigned* mhz) {
  return type == 1 || type == 2 ? report(device, mhz, type == 1 ? state.sm_mhz : state.memory_mhz)
                                : unsupported;
}

int nvmlDeviceGetTemperature(void* device, int sensor, unsigned* celsius) {
  return sensor == 0 ? report(device, celsius, 55U) : invalid;
}

int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) { return report(device, milliwatts, 61500U); }

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  return report(device, reasons, state.reasons);
}

int nvmlDeviceGetCurrentClocksEventReasons(void* device, unsigned long long* reasons) {
  return state.has_event_reasons ? report(device, reasons, state.reasons) : unsupported;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace ampbench::simulated
