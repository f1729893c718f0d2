// Reads the files of PyTorch's values that `selftest --against` replays.
#pragma once

#include <filesystem>

#include "harness/training/fixture.h"

namespace ampbench {

Fixture read_fixture(const std::filesystem::path& path);

}  // namespace ampbench
