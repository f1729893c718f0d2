#include "reports/devices.h"

#include <functional>

#include "harness/core/text.h"
#include "reports/notes.h"
#include "reports/terminal.h"

namespace ampbench {
namespace {

std::string ability_text(Ability ability) {
  return std::array{"tensor cores", "native", "storage only", "absent"}.at(static_cast<std::size_t>(ability));
}

std::string figure_text(double figure) { return figure > 0 ? fmt::format("{:.4g}", figure) : ""; }

Table device_table(const std::vector<DeviceSummary>& devices) {
  Table table{"", {""}};
  for (const DeviceSummary& device : devices) table.header.push_back(device.name());
  const auto add_row = [&](const std::string& title,
                           const std::function<std::string(const DeviceSummary&)>& cell) {
    std::vector<std::string> row{title};
    for (const DeviceSummary& device : devices) row.push_back(cell(device));
    if (join(row, "") == title) return;
    for (std::string& text : row) text = text.empty() ? "-" : text;
    table.rows.push_back(row);
  };
  const auto add_gpu_row = [&](const std::string& title,
                               const std::function<std::string(const GpuModel&)>& cell) {
    add_row(title, [&](const DeviceSummary& device) { return device.model ? cell(*device.model) : ""; });
  };
  add_row("--device", [](const auto& device) { return device.present ? device.present->device.id : ""; });
  add_gpu_row("architecture",
              [](const auto& gpu) { return gpu.architecture() + " " + gpu.capability_text(); });
  add_row("SMs or threads", [](const auto& device) {
    return figure_text(device.present ? device.present->device.processors : device.model->processors);
  });
  add_row("memory, GiB", [](const auto& device) {
    return figure_text(device.present ? static_cast<double>(device.present->device.memory_bytes) / (1 << 30)
                                      : device.model->memory_gb);
  });
  constexpr std::array kPrecisions{Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16};
  for (const Precision precision : kPrecisions)
    add_row(name_of(precision),
            [&](const auto& device) { return ability_text(device.precisions.at(precision)); });
  for (const Precision precision : kPrecisions) {
    add_gpu_row("published " + name_of(precision) + " TFLOP/s",
                [&](const auto& gpu) { return figure_text(gpu.peak_tflops(precision)); });
  }
  for (const auto& [title, figure] : {std::pair{"published fp8 TFLOP/s", &GpuModel::fp8_tflops},
                                      {"published GB/s", &GpuModel::bandwidth_gb_s},
                                      {"L2, MiB", &GpuModel::l2_mb},
                                      {"power, W", &GpuModel::power_w}})
    add_gpu_row(title, [member = figure](const auto& gpu) { return figure_text(gpu.*member); });
  for (const Precision precision : kPrecisions) {
    add_row("measured " + name_of(precision) + " TFLOP/s", [&](const auto& device) {
      return device.measured_tflops.contains(precision) ? figure_text(device.measured_tflops.at(precision))
                                                        : "";
    });
  }
  add_row("measured copy GB/s",
          [](const auto& device) { return figure_text(device.measured_gb_s.value_or(0)); });
  add_gpu_row("needs CUDA", [](const auto& gpu) { return software_needs(gpu).toolkit; });
  add_gpu_row("needs cuDNN", [](const auto& gpu) { return software_needs(gpu).cudnn; });
  add_gpu_row("needs driver", [](const auto& gpu) { return software_needs(gpu).driver; });
  return table;
}

std::string gpu_notes(const GpuModel& gpu) {
  if (!gpu.listed) return "It is not in the catalogue, so this is only what its architecture implies.";
  std::string notes;
  if (gpu.capability >= 70 && !gpu.tensor_cores)
    notes += "It has no tensor cores, whatever its compute capability suggests. ";
  if (gpu.ability(Precision::fp16) == Ability::native)
    notes += "Its FP16 rate needs FP16 sums, which autocast does not use. ";
  if (gpu.capability < 80)
    notes += "PyTorch still runs BF16 on it, slowly: it converts to FP32 and uses no tensor cores. ";
  if (gpu.tf32_tflops > 0 && gpu.tf32_tflops <= gpu.fp32_tflops) notes += "TF32 adds no peak over FP32. ";
  return notes + "Source: " + gpu.source +
         (gpu.not_from_nvidia.empty() ? "." : ". Not from NVIDIA: " + gpu.not_from_nvidia + ".");
}

}  // namespace

std::string devices_text(const std::vector<DeviceSummary>& devices) {
  std::string text = terminal_table(device_table(devices)) + "\n";
  for (const DeviceSummary& device : devices) {
    if (device.model) text += wrapped(device.name() + ": " + gpu_notes(*device.model), "", "  ");
    if (!device.present) continue;
    if (device.present->source == "simulated") text += wrapped(source_sentence(*device.present));
    for (const auto& [name, value] : device.present->software)
      text += printable(fmt::format("{} {}: {}", device.present->device.id, name, value)) + "\n";
  }
  return text.substr(1);
}

}  // namespace ampbench
