#include "harness/backend/loader/open.h"

#include <charconv>

#include "harness/backend/loader/cuda_loader.h"
#include "harness/backend/loader/shared_library.h"
#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

OpenDevice open_cpu() {
#ifdef AMPBENCH_CPU_NEEDS_AVX2
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    throw InputError("this CPU backend needs AVX2 and FMA; rebuild with -DAMPBENCH_CPU_AVX2=OFF");
  }
#endif
  auto backend = load_module(module_folder() / "libampbench_cpu.so", "ampbench_cpu_module")->open(0);
  Platform platform = backend->platform();
  return {std::move(backend), std::move(platform)};
}

OpenDevice open_cuda(int index) {
  const LoadedCuda cuda = load_cuda();
  const int count = cuda.module->device_count();
  if (index >= count) {
    throw InputError("there is no cuda:{}; this machine has {} GPU(s), which `ampbench devices` lists", index,
                     count);
  }
  auto backend = cuda.module->open(index);
  Platform platform = backend->platform();
  platform.source = cuda.source;
  for (const auto& [name, path] : cuda.libraries) platform.software[name + "_path"] = path;
  return {std::move(backend), std::move(platform)};
}

InputError cuda_cannot_start(const Error& error) {
  return InputError(
      "CUDA cannot start: {}. `ampbench doctor` checks the installation; to measure the CPU instead, "
      "pass --device cpu",
      error.what());
}

}  // namespace

DeviceChoice parse_device(const std::string& text) {
  const std::string name = folded(text);
  if (name == "auto") return {};
  if (name == "cpu") return {DeviceChoice::Kind::cpu};
  if (name == "cuda" || name == "gpu") return {DeviceChoice::Kind::cuda};
  if ((name.starts_with("cuda:") || name.starts_with("gpu:")) && text.find('-') == std::string::npos) {
    int index = 0;
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + name.find(':') + 1, last, index);
    if (error == std::errc() && end == last) return {DeviceChoice::Kind::cuda, index};
  }
  throw InputError("unknown device '{}'; choose from auto, cpu, cuda:N", text);
}

OpenDevice open_device(const std::string& text) {
  const DeviceChoice choice = parse_device(text);
  const bool automatic = choice.kind == DeviceChoice::Kind::automatic;
  if (choice.kind == DeviceChoice::Kind::cpu || (automatic && !nvidia_driver_present())) return open_cpu();
  try {
    return open_cuda(choice.index);
  } catch (const Error& error) {
    throw cuda_cannot_start(error);
  }
}

std::vector<std::string> all_devices() {
  if (!nvidia_driver_present()) return {"cpu"};
  try {
    std::vector<std::string> devices{"cuda:0"};
    const int count = load_cuda().module->device_count();
    for (int index = 1; index < count; ++index) devices.push_back(fmt::format("cuda:{}", index));
    return devices;
  } catch (const Error& error) {
    throw cuda_cannot_start(error);
  }
}

}  // namespace ampbench
