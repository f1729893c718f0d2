// Writes a timeline in Chrome's trace format, for `run --trace`.
#pragma once

#include <string>

#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

constexpr int kChromeTraceFormat = 1;

// For Perfetto, with an arrow from each launch to its work. read_trace reads it back, as Origin::ampbench.
std::string chrome_trace(const Timeline& timeline);

}  // namespace ampbench::timeline
