// Input that can be read only once. Databases and archives are not read from front to back, so it is saved
// first.
#pragma once

#include <filesystem>

namespace ampbench::timeline {

bool is_a_stream(const std::filesystem::path& path);  // A pipe, or "-" for standard input.
void save_stream(const std::filesystem::path& from, const std::filesystem::path& to);  // Throws InputError.

}  // namespace ampbench::timeline
