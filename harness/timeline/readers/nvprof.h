// The database that `nvprof -o` writes. It is the only profiler for cards before Pascal.
#pragma once

#include "harness/timeline/readers/database.h"
#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

Timeline read_nvprof(Database& database);

}  // namespace ampbench::timeline
