// The device and the software that a run used, and readings of a card's clocks.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace ampbench {

struct DeviceInfo {
  std::string kind;  // "cuda" or "cpu"
  std::string name;
  std::string id;                  // As --device takes it.
  std::string compute_capability;  // Empty for a CPU.
  int processors = 0;              // SMs, or threads.
  std::uint64_t memory_bytes = 0;
  std::uint64_t l2_bytes = 0;
  std::string uuid;  // As nvidia-smi prints it. Under a scheduler, every job's card is cuda:0.
};

// What a run's figures were taken on.
struct Platform {
  std::string source = "measured";
  DeviceInfo device;
  std::map<std::string, std::string> software;  // Versions, library paths and settings that change results.
};

struct ClockSample {
  int sm_mhz = 0, memory_mhz = 0, temperature_c = 0;
  double power_w = 0;
  std::vector<std::string> throttling;
};

}  // namespace ampbench
