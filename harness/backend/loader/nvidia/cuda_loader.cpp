#include "harness/backend/loader/cuda_loader.h"

#include <dlfcn.h>

#include <algorithm>

#include "harness/backend/loader/nvidia/driver.h"
#include "harness/backend/loader/nvidia/library_search.h"
#include "harness/backend/loader/shared_library.h"
#include "harness/core/error.h"
#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

namespace fs = std::filesystem;

// The build writes, beside each module, a list of the libraries that it was linked against.
struct CudaModuleFile {
  int major;
  fs::path path;
  std::vector<std::string> needs;
};

// First the one whose libraries are in the earliest place, such as beside PyTorch, and then the newest. Those
// that the driver is too old for come last.
std::vector<CudaModuleFile> module_files(const LibrarySearch& search) {
  std::vector<CudaModuleFile> files;
  for (int major = 20; major >= 11; --major) {
    const fs::path path = module_folder() / fmt::format("libampbench_cuda{}.so", major);
    if (!fs::exists(path)) continue;
    files.push_back({major, path, split(read_file(fs::path(path).replace_extension(".needs"), 4096), '\n')});
  }
  std::ranges::stable_sort(files, {},
                           [&](const CudaModuleFile& file) { return search.find_all(file.needs).place; });
  const int driver = driver_cuda_version() / 1000;
  std::stable_partition(files.begin(), files.end(), [&](const auto& file) { return file.major <= driver; });
  return files;
}

bool is_loaded(const fs::path& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

// Each is 0 where the library does not answer.
CudnnBuild cudnn_builds(const fs::path& library) {
  void* cudnn = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  const auto ask = [&](const char* function) {
    void* query = cudnn != nullptr ? dlsym(cudnn, function) : nullptr;
    return query != nullptr ? static_cast<int>(reinterpret_cast<std::size_t (*)()>(query)()) : 0;
  };
  return {ask("cudnnGetVersion"), ask("cudnnGetCudartVersion")};
}

// cuDNN opens its parts and NVRTC by bare name, which finds nothing in a wheel unless they are loaded
// already.
void load_companions(const fs::path& library, const LibrarySearch& search) {
  if (!library.filename().string().starts_with("libcudnn")) return;
  const auto load_all = [](const std::vector<fs::path>& paths) {
    // Twice, because they need each other and come in alphabetical order.
    for (int attempt = 0; attempt < 2; ++attempt) {
      for (const fs::path& path : paths) dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    }
  };
  load_all(matching_paths(library.parent_path().string() + "/libcudnn_*.so.?"));
  // Those of the CUDA that cuDNN was built for, which need not be ours.
  const int major = cudnn_builds(library).cuda / 1000;
  if (const auto lt = search.find(fmt::format("libcublasLt.so.{}", major), library);
      lt && !is_loaded(lt->filename()))
    load_all({*lt});
  if (const auto nvrtc =
          search.find(major == 11 ? "libnvrtc.so.11.2" : fmt::format("libnvrtc.so.{}", major), library)) {
    load_all({*nvrtc});
    load_all(
        matching_paths(fmt::format("{}/libnvrtc-builtins.so.{}.*", nvrtc->parent_path().string(), major)));
  }
}

LoadedCuda load_with(const CudaModuleFile& file, const std::vector<fs::path>& libraries,
                     const LibrarySearch& search) {
  LoadedCuda loaded;
  for (const fs::path& library : libraries) {
    load_library(library);
    load_companions(library, search);
    const std::string name = library.filename().string();
    loaded.libraries[name.substr(3, name.find('.') - 3)] = library.string();
  }
  // Optional, and inert until the module subscribes to it.
  for (const std::string& name : cupti_file_names(file.major)) {
    const auto cupti = search.find(name, libraries.at(0));
    if (!cupti || dlopen(cupti->c_str(), RTLD_LAZY | RTLD_LOCAL) == nullptr) continue;
    loaded.libraries["cupti"] = cupti->string();
    break;
  }
  loaded.module = load_module(file.path, "ampbench_cuda_module");
  return loaded;
}

}  // namespace

bool nvidia_driver_present() {
  return fs::exists("/proc/driver/nvidia/version") || fs::exists("/dev/nvidiactl") ||
         driver_cuda_version() > 0;
}

NvidiaSurvey survey_nvidia() {
  NvidiaSurvey survey{.driver_present = nvidia_driver_present(),
                      .driver_cuda = driver_cuda_version(),
                      .cards = driver_cards()};
  const LibrarySearch search;
  const std::vector<CudaModuleFile> files = module_files(search);
  if (files.empty()) return survey;
  const auto usable = std::ranges::find_if(
      files, [&](const CudaModuleFile& file) { return search.find_all(file.needs).missing.empty(); });
  const CudaModuleFile& file = usable != files.end() ? *usable : files[0];
  const LibrarySearch::Found found = search.find_all(file.needs);
  survey.module_major = file.major;
  survey.missing = found.missing;
  survey.built_with_cudnn =
      std::ranges::any_of(file.needs, [](const std::string& name) { return name.starts_with("libcudnn"); });
  if (!found.missing.empty()) return survey;
  try {
    survey.libraries = load_with(file, found.paths, search).libraries;
    if (survey.built_with_cudnn) survey.cudnn = cudnn_builds(survey.libraries.at("cudnn"));
  } catch (const Error& error) {
    survey.load_error = error.what();
  }
  return survey;
}

LoadedCuda load_cuda() {
  const LibrarySearch search;
  const std::vector<CudaModuleFile> files = module_files(search);
  if (files.empty()) {
    throw InputError("this ampbench was built without CUDA; install the CUDA toolkit and build it again");
  }
  std::vector<std::string> shortfalls;
  for (const CudaModuleFile& file : files) {
    const LibrarySearch::Found found = search.find_all(file.needs);
    if (found.missing.empty()) return load_with(file, found.paths, search);
    shortfalls.push_back(fmt::format("CUDA {} needs {}", file.major, join(found.missing, ", ")));
  }
  throw InputError(
      "NVIDIA's libraries were not found ({}) in {}; install ampbench beside a PyTorch for that CUDA "
      "version, or activate an environment that has one, or name their folders in AMPBENCH_CUDA_LIBRARY_PATH",
      join(shortfalls, "; "), search.places_text());
}

}  // namespace ampbench
