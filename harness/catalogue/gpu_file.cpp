// A card that the catalogue lacks, from a small TOML file.
#include <array>
#include <cmath>
#include <filesystem>

#include "harness/catalogue/catalogue.h"
#include "harness/core/error.h"
#include "harness/core/text.h"
#include "harness/training/workload/toml_library.h"

namespace ampbench {
namespace {

struct FigureKey {
  const char* name;
  double GpuModel::*member;
  double least, most;  // Wide, but they catch a figure in the wrong unit.
};

constexpr std::array kFigureKeys{
    FigureKey{"memory_gb", &GpuModel::memory_gb, 0.5, 4000},
    FigureKey{"bandwidth_gb_s", &GpuModel::bandwidth_gb_s, 20, 1e5},
    FigureKey{"fp32_tflops", &GpuModel::fp32_tflops, 0.1, 2000},
    FigureKey{"tf32_tflops", &GpuModel::tf32_tflops, 0, 1e5},
    FigureKey{"fp16_tflops", &GpuModel::fp16_tflops, 0, 1e5},
    FigureKey{"bf16_tflops", &GpuModel::bf16_tflops, 0, 1e5},
    FigureKey{"fp8_tflops", &GpuModel::fp8_tflops, 0, 1e5},
    FigureKey{"power_w", &GpuModel::power_w, 5, 1e4},
    FigureKey{"l2_mb", &GpuModel::l2_mb, 0.1, 4000},
};

class GpuFile {
 public:
  GpuFile(std::string_view text, std::string file) : file_(std::move(file)) {
    try {
      table_ = toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw InputError("{}:{}: {}", file_, error.source().begin.line, error.description());
    }
    std::vector<std::string> keys{"name", "like", "compute_capability", "sm_count"};
    for (const FigureKey& key : kFigureKeys) keys.emplace_back(key.name);
    for (const auto& [key, value] : table_) {
      if (std::ranges::count(keys, key.str()) == 0)
        throw InputError("{}: unknown key '{}'{}", file_, key.str(), suggestion(key.str(), keys));
    }
  }

  [[nodiscard]] bool has(const char* key) const { return table_.contains(key); }

  [[nodiscard]] std::string text(const char* key) const {
    const auto value = table_[key].value<std::string>();
    if (!value || value->empty()) throw InputError("{}: {} must be a name in quotes", file_, key);
    return *value;
  }

  // `devices --json` writes a compute capability in quotes, so a number may have them.
  [[nodiscard]] double number(const char* key, double least, double most) const {
    const auto quoted = table_[key].value<std::string>();
    const auto value = quoted ? parse_number(*quoted) : table_[key].value<double>();
    if (!value || !std::isfinite(*value) || *value < least || *value > most)
      throw InputError("{}: {} must be a number from {} to {}", file_, key, least, most);
    return *value;
  }

  void require(const char* key, bool known, const char* hint = "") const {
    if (!known)
      throw InputError("{}: {} is missing{}; add it, or start from a listed card with like = \"A100\"", file_,
                       key, hint);
  }

  [[nodiscard]] GpuModel base() const {
    if (!has("like")) return {};
    const std::string name = text("like");
    GpuModel gpu = folded(name).ends_with(".toml") ? GpuModel{.listed = false} : find_gpu(name);
    if (!gpu.listed)
      throw InputError("{}: like must name a card of the catalogue; see `ampbench devices all`", file_);
    return gpu;
  }

 private:
  std::string file_;
  toml::table table_;
};

// The other tensor rates follow the FP16 one, on the architectures that have them.
void complete_rates(const GpuFile& file, GpuModel& gpu) {
  if (gpu.capability < 70) gpu.fp16_tflops = 0;
  gpu.tensor_cores = gpu.fp16_tflops > 0;
  const auto follow = [&](const char* key, double& rate, int first_capability, double ratio) {
    if (gpu.capability < first_capability) {
      rate = 0;
    } else if (rate == 0 || (file.has("fp16_tflops") && !file.has(key))) {
      rate = ratio * gpu.fp16_tflops;
    }
  };
  follow("tf32_tflops", gpu.tf32_tflops, 80, 0.5);
  follow("bf16_tflops", gpu.bf16_tflops, 80, 1);
  follow("fp8_tflops", gpu.fp8_tflops, 89, 2);
}

}  // namespace

GpuModel parse_gpu_file(std::string_view text, const std::string& file) {
  const GpuFile keys(text, file);
  GpuModel gpu = keys.base();
  gpu.name = keys.has("name") ? keys.text("name") : std::filesystem::path(file).stem().string();
  gpu.source = file;
  gpu.not_from_nvidia.clear();
  if (keys.has("compute_capability"))
    gpu.capability = static_cast<int>(std::lround(10 * keys.number("compute_capability", 3.5, 19.9)));
  if (keys.has("sm_count")) gpu.processors = static_cast<int>(keys.number("sm_count", 1, 2000));
  for (const FigureKey& key : kFigureKeys) {
    if (keys.has(key.name)) gpu.*key.member = keys.number(key.name, key.least, key.most);
  }
  keys.require("compute_capability", gpu.capability > 0);
  keys.require("sm_count", gpu.processors > 0);
  keys.require("memory_gb", gpu.memory_gb > 0);
  keys.require("bandwidth_gb_s", gpu.bandwidth_gb_s > 0);
  keys.require("fp32_tflops", gpu.fp32_tflops > 0);
  const bool says_none = gpu.capability < 80 && (keys.has("fp16_tflops") || keys.has("like"));
  keys.require("fp16_tflops", gpu.capability < 70 || says_none || gpu.fp16_tflops > 0,
               " (the tensor cores' dense rate, which can be 0 only before Ampere)");
  complete_rates(keys, gpu);
  return gpu;
}

}  // namespace ampbench
