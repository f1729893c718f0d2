#pragma once

#include <memory>
#include <optional>
#include <string>

#include "harness/results/device_info.h"

namespace ampbench::cuda {

// Reads clocks and throttling; it never sets them. NVML comes with the driver and may be absent, so it is
// opened at run time, and everything here is empty without it.
class Nvml {
 public:
  // By PCI address, since CUDA and NVML number the cards differently.
  explicit Nvml(const std::string& pci_bus_id);
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  [[nodiscard]] std::string driver_version() const;
  [[nodiscard]] std::optional<ClockSample> sample() const;

 private:
  template <class... Args>
  bool call(const char* name, Args... args) const;

  void* library_;
  bool started_ = false;
  void* device_ = nullptr;
};

}  // namespace ampbench::cuda
