// What is known of GPUs that need not be present.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/core/precision.h"
#include "harness/results/device_info.h"

namespace ampbench {

enum class Ability { tensor_core, native, storage, absent };
inline Spellings spellings(Ability /*tag*/) {
  return {"ability", {"tensor_core", "native", "storage", "absent"}};
}

// A figure of 0 is not known, or does not apply.
struct GpuModel {
  std::string name;
  int capability = 0;  // 75 for 7.5.
  bool tensor_cores = false;
  int processors = 0;
  double memory_gb = 0, bandwidth_gb_s = 0;
  double fp32_tflops = 0, plain_fp16_tflops = 0, tf32_tflops = 0, fp16_tflops = 0, bf16_tflops = 0;
  double fp8_tflops = 0, power_w = 0, l2_mb = 0;
  std::string source;
  std::string not_from_nvidia;  // The figures that come from a third party.
  bool listed = true;           // If not, it has only what its architecture implies.

  [[nodiscard]] Ability ability(Precision precision) const;
  [[nodiscard]] double peak_tflops(Precision precision) const;
  // The longer of the FLOPs at the published peak and the bytes at the published bandwidth.
  [[nodiscard]] double lower_bound_ms(Precision arithmetic, double flops, double bytes) const;
  [[nodiscard]] bool has_hbm() const;  // The data-centre chips, which also have fast FP64.
  [[nodiscard]] bool is_for_desktops()
      const;  // Its memory has no error correction, and it boosts beyond its peaks.
  [[nodiscard]] std::string architecture() const;
  [[nodiscard]] std::string capability_text() const;
};

struct SoftwareNeeds {
  std::string toolkit, cudnn, driver;
};
SoftwareNeeds software_needs(const GpuModel& gpu);

const std::vector<GpuModel>& listed_gpus();

// By model ("T4", "rtx 3090"), by a driver's name ("Tesla V100-SXM2-16GB"), by architecture ("sm_86", "8.6"),
// or from a file whose name ends in .toml. Throws InputError.
GpuModel find_gpu(const std::string& name);
// The entry for a card that a trace names, under that name, or an unlisted one.
GpuModel gpu_named(const std::string& name, int capability);
// A card that the user describes. Throws InputError, which names `file`.
GpuModel parse_gpu_file(std::string_view text, const std::string& file);
// The entry for a real card, or an unlisted one with its name and capability.
GpuModel gpu_like(const DeviceInfo& device);

struct CudnnDescription {
  std::string json;
  std::string origin;  // "card" where it was saved from a real one, else "specification".
};
std::optional<CudnnDescription> cudnn_description(const GpuModel& gpu);

// Each of harness/catalogue/cudnn's files, named MODEL.ORIGIN.json.
const std::vector<std::pair<std::string, std::string>>& cudnn_description_files();

}  // namespace ampbench
