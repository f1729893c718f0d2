#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/catalogue/catalogue.h"

namespace ampbench {

Ability GpuModel::ability(Precision precision) const {
  switch (precision) {
    case Precision::tf32:
    case Precision::bf16:
      return capability >= 80 ? Ability::tensor_core : Ability::absent;
    case Precision::fp8:
      return capability >= 89 ? Ability::tensor_core : Ability::absent;
    case Precision::fp16:
      if (tensor_cores) return Ability::tensor_core;
      // Pascal's other chips have FP16 arithmetic too, at a 64th of FP32's rate.
      return capability == 53 || capability == 60 || capability >= 62 ? Ability::native : Ability::storage;
    default:
      return Ability::native;
  }
}

double GpuModel::peak_tflops(Precision precision) const {
  if (precision == Precision::tf32) return tf32_tflops;
  if (precision == Precision::bf16) return bf16_tflops;
  if (precision == Precision::fp8) return fp8_tflops > 0 ? fp8_tflops : bf16_tflops;
  if (precision != Precision::fp16) return fp32_tflops;
  return tensor_cores ? fp16_tflops : plain_fp16_tflops;
}

// Autocast sums in FP32, so a card's plain FP16 units are of no use to it.
double GpuModel::lower_bound_ms(Precision arithmetic, double flops, double bytes) const {
  const double tflops = ability(arithmetic) == Ability::tensor_core ? peak_tflops(arithmetic) : fp32_tflops;
  return std::max(flops / tflops / 1e9, bytes / bandwidth_gb_s / 1e6);
}

bool GpuModel::has_hbm() const {
  return capability == 60 || capability == 70 || capability == 80 || (capability >= 90 && capability < 110);
}

bool GpuModel::is_for_desktops() const {
  return std::ranges::any_of(std::array{"RTX", "GTX", "TITAN"},
                             [&](const char* brand) { return name.find(brand) != std::string::npos; });
}

std::string GpuModel::architecture() const {
  for (const auto& [first, family] : {std::pair{100, "Blackwell"},
                                      {90, "Hopper"},
                                      {89, "Ada"},
                                      {80, "Ampere"},
                                      {75, "Turing"},
                                      {70, "Volta"},
                                      {60, "Pascal"},
                                      {50, "Maxwell"}}) {
    if (capability >= first) return family;
  }
  return "Kepler";
}

std::string GpuModel::capability_text() const {
  return fmt::format("{}.{}", capability / 10, capability % 10);
}

// Of the releases that ampbench builds with, which start at CUDA 11.4 and cuDNN 8.5.
SoftwareNeeds software_needs(const GpuModel& gpu) {
  if (gpu.capability < 50) return {"11.4 to 11.8", "8.5", "470, its last"};
  if (gpu.capability < 75) return {"11.4 to 12.9", "8.5 to 9.10", "450 to 580"};
  if (gpu.capability < 89) return {"11.4 or later", "8.5 or later", "450 or later"};
  if (gpu.capability < 100) return {"11.8 or later", "8.6 or later", "520 or later"};
  return {"12.8 or later", "9.7 or later", "570 or later"};
}

}  // namespace ampbench
