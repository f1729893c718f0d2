#include "harness/backend/loader/shared_library.h"

#include <dlfcn.h>

#include "harness/core/error.h"
#include "harness/core/files.h"

namespace ampbench {

std::filesystem::path module_folder() { return install_root() / "lib" / "ampbench"; }

void* load_library(const std::filesystem::path& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError("cannot load {}: {}", path.string(), dlerror());
  return library;
}

const BackendModule* load_module(const std::filesystem::path& path, const char* entry_point) {
  void* symbol = dlsym(load_library(path), entry_point);
  if (symbol == nullptr) throw InputError("{} is not an ampbench module; build again", path.string());
  return reinterpret_cast<const BackendModule* (*)()>(symbol)();
}

}  // namespace ampbench
