// Chrome's trace format, as PyTorch's profiler (Kineto) and chrome_trace() write it.
#pragma once

#include "harness/timeline/readers/text_window.h"
#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

// The window is at the opening brace or bracket.
Timeline read_kineto(TextWindow& window);

[[noreturn]] void refuse_other_framework(std::string_view name);

}  // namespace ampbench::timeline
