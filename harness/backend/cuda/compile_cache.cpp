#include "harness/backend/cuda/compile_cache.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "harness/core/files.h"

namespace ampbench::cuda {

std::string compile_cache_state(int runtime_version, int driver_version) {
  if (std::min(runtime_version, driver_version) < 12090 || environment("CUDA_CACHE_DISABLE") == "1")
    return "off";
  std::filesystem::path folder = environment("CUDA_CACHE_PATH");
  if (folder.empty()) folder = environment("HOME") + "/.nv/ComputeCache";
  std::error_code failure;
  // Entries lie in subfolders, beside an index that is there from the start.
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    if (entry.is_directory(failure)) return "filled";
  }
  // Where it cannot be written, as under a cluster's read-only home, each start compiles again.
  folder = std::filesystem::absolute(folder, failure);
  while (folder.has_relative_path() && !std::filesystem::exists(folder, failure))
    folder = folder.parent_path();
  return std::filesystem::is_directory(folder, failure) && access(folder.c_str(), W_OK) == 0 ? "empty"
                                                                                             : "off";
}

}  // namespace ampbench::cuda
