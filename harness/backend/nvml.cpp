#include "harness/backend/nvml.h"

#include <dlfcn.h>

#include <array>

namespace ampbench {
namespace {

constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr int kDieSensor = 0;

// Idleness and clock settings are reasons too, but they are not throttling.
constexpr std::array<std::pair<unsigned, const char*>, 5> kThrottleReasons{{{0x4, "power_cap"},
                                                                            {0x8, "hardware_slowdown"},
                                                                            {0x20, "software_thermal"},
                                                                            {0x40, "hardware_thermal"},
                                                                            {0x80, "power_brake"}}};

}  // namespace

template <class... Args>
bool Nvml::call(const char* name, Args... args) const {
  void* function = library_ != nullptr ? dlsym(library_, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Args...)>(function)(args...) == 0;
}

Nvml::Nvml(const std::string& card) : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
  started_ = call("nvmlInit_v2");
  const char* find =
      card.starts_with("GPU-") ? "nvmlDeviceGetHandleByUUID" : "nvmlDeviceGetHandleByPciBusId_v2";
  if (started_ && !call(find, card.c_str(), &device_)) device_ = nullptr;
}

Nvml::~Nvml() {
  if (started_) call("nvmlShutdown");
}

std::string Nvml::driver_version() const {
  std::array<char, 80> version{};
  return started_ && call("nvmlSystemGetDriverVersion", version.data(), unsigned{version.size()})
             ? version.data()
             : "";
}

int Nvml::compute_processes() const {
  // Given no room for them, it says how many there are, and fails for the size. The records differ between
  // versions of the call, and none is read here.
  unsigned count = 0;
  for (const char* name :
       {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses_v2"}) {
    if (device_ != nullptr && count == 0) call(name, device_, &count, static_cast<void*>(nullptr));
  }
  return static_cast<int>(count);
}

std::optional<ClockSample> Nvml::sample() const {
  const auto reading = [&](const char* name, auto... selector) {
    unsigned value = 0;
    return call(name, device_, selector..., &value) ? static_cast<int>(value) : 0;
  };
  if (device_ == nullptr) return std::nullopt;
  ClockSample sample{.sm_mhz = reading("nvmlDeviceGetClockInfo", kSmClock),
                     .memory_mhz = reading("nvmlDeviceGetClockInfo", kMemoryClock),
                     .temperature_c = reading("nvmlDeviceGetTemperature", kDieSensor),
                     .power_w = reading("nvmlDeviceGetPowerUsage") / 1000.0};
  if (sample.sm_mhz == 0) return std::nullopt;
  unsigned long long reasons = 0;
  if (!call("nvmlDeviceGetCurrentClocksEventReasons", device_, &reasons)) {
    call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &reasons);
  }
  for (const auto& [bit, name] : kThrottleReasons) {
    if ((reasons & bit) != 0) sample.throttling.emplace_back(name);
  }
  return sample;
}

}  // namespace ampbench
