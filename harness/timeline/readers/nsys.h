// Nsight Systems' files.
#pragma once

#include <filesystem>

#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

// An export of nsys, or the database of nvprof, its forerunner.
Timeline read_database(const std::filesystem::path& sqlite);

// Only nsys can open a report. This has it export one to a temporary folder, or says how to.
Timeline read_nsys_report(const std::filesystem::path& report);

}  // namespace ampbench::timeline
