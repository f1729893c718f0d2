#include "reports/devices.h"

#include <cstdio>

#include "harness/backend/loader/cuda_loader.h"
#include "harness/backend/loader/open.h"
#include "harness/core/flag_values.h"
#include "harness/subjects/engine/ceilings.h"
#include "reports/json/listings_json.h"
#include "reports/terminal.h"
#include "tools/ampbench/commands/command.h"

namespace ampbench {
namespace {

struct DevicesFlags {
  FlagTexts names;
  std::string describe;
  bool json = false, measure = false;
};

constexpr std::array kFourPrecisions{Precision::fp32, Precision::tf32, Precision::fp16, Precision::bf16};

DeviceSummary catalogue_summary(const GpuModel& gpu) {
  DeviceSummary summary{.model = gpu};
  for (const Precision precision : kFourPrecisions) summary.precisions[precision] = gpu.ability(precision);
  return summary;
}

DeviceSummary present_summary(const std::string& id, bool measure) {
  const OpenDevice device = open_device(id);
  DeviceSummary summary = id == "cpu" ? DeviceSummary{} : catalogue_summary(gpu_like(device.platform.device));
  summary.present = device.platform;
  // A simulated GPU's rates would mean nothing.
  measure = measure && device.platform.source == "measured";
  Ceilings ceilings(*device.backend, Size::full);
  for (const Precision precision : kFourPrecisions) {
    const Support support = device.backend->supports(precision);
    summary.precisions.emplace(
        precision, !support ? Ability::absent : (support.native ? Ability::native : Ability::storage));
    if (measure && support) summary.measured_tflops[precision] = ceilings.flops_per_s(precision) / 1e12;
  }
  if (measure) summary.measured_gb_s = ceilings.bytes_per_s() / 1e9;
  return summary;
}

std::vector<DeviceSummary> present_devices(bool measure) {
  std::vector<DeviceSummary> devices;
  const auto attempt = [](const std::string& what, const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      fmt::print(stderr, "{}", wrapped(what + ": " + error.what(), "", "  "));
    }
  };
  std::map<std::string, std::string> libraries;
  attempt("No GPU", [&] {
    const LoadedCuda cuda = load_cuda();
    libraries = cuda.libraries;
    const int count = cuda.module->device_count();
    libraries.clear();  // Each GPU lists them.
    for (int index = 0; index < count; ++index) {
      attempt("A GPU is unusable",
              [&] { devices.push_back(present_summary(fmt::format("cuda:{}", index), measure)); });
    }
  });
  for (const auto& [name, path] : libraries) fmt::print(stderr, "  loaded {}: {}\n", name, printable(path));
  attempt("No CPU backend", [&] { devices.push_back(present_summary("cpu", measure)); });
  return devices;
}

int show_devices(const DevicesFlags& flags) {
  if (!flags.describe.empty()) {
    fmt::print("{}\n", open_device(flags.describe).backend->describe_for_cudnn());
    return kDone;
  }
  if (flags.measure && !flags.names.empty())
    throw InputError("--measure works on this machine's devices; leave out the names");
  std::vector<DeviceSummary> devices =
      flags.names.empty() ? present_devices(flags.measure) : std::vector<DeviceSummary>();
  for (const std::string& name : list_items("a GPU's name", flags.names)) {
    for (const GpuModel& gpu : folded(name) == "all" ? listed_gpus() : std::vector{find_gpu(name)})
      devices.push_back(catalogue_summary(gpu));
  }
  fmt::print("{}", flags.json ? devices_json(devices) : devices_text(devices));
  return devices.empty() ? kFailed : kDone;
}

}  // namespace

Command devices_command() {
  const auto flags = std::make_shared<DevicesFlags>();
  return {
      "devices",
      "Show this machine's devices, or set catalogue GPUs side by side.",
      {{"names", "NAME", "Such as K80 T4, sm_86, or all (default: this machine)", &flags->names},
       {"--measure", "", "Also measure each precision's GEMM rate, and the copy bandwidth", &flags->measure},
       {"--json", "", "Print the list as JSON", &flags->json},
       {"--describe", "DEVICE", "Print cuDNN's own description of a GPU instead", &flags->describe}},
      [flags] { return show_devices(*flags); }};
}

}  // namespace ampbench
