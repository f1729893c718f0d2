// Loads a backend's module, and the libraries that it needs.
#pragma once

#include <filesystem>

#include "harness/backend/module.h"

namespace ampbench {

// lib/ampbench beside the program's folder, wherever the two have been moved.
std::filesystem::path module_folder();

// Libraries stay loaded until the process ends. Both throw InputError with the linker's reason.
void* load_library(const std::filesystem::path& path);
const BackendModule* load_module(const std::filesystem::path& path, const char* entry_point);

}  // namespace ampbench
