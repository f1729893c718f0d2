// What the driver says of a card while it is being measured.
#pragma once

#include <optional>
#include <string>

#include "harness/results/device_info.h"

namespace ampbench {

// Reads a card's clocks, throttling and users; it sets nothing. NVML comes with the driver and may be absent,
// so it is opened at run time, and everything here is empty without it.
class Nvml {
 public:
  // By PCI address or by UUID ("GPU-..."), since CUDA and NVML number the cards differently.
  explicit Nvml(const std::string& card);
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  [[nodiscard]] std::string driver_version() const;
  [[nodiscard]] std::optional<ClockSample> sample() const;
  [[nodiscard]] int compute_processes() const;  // Those with a CUDA context on it; 0 if it cannot tell.

 private:
  template <class... Args>
  bool call(const char* name, Args... args) const;

  void* library_;
  bool started_ = false;
  void* device_ = nullptr;
};

}  // namespace ampbench
