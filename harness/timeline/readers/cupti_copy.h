// Both of NVIDIA's profilers keep CUPTI's numbers for a copy's kind.
#pragma once

#include <fmt/format.h>

#include "harness/timeline/readers/timeline_builder.h"

namespace ampbench::timeline {

// A copy as PyTorch's profiler names it, from CUPTI's numbers for its kind and its two memories.
inline void describe_copy(TimelineBuilder& builder, GpuEvent& event, std::int64_t kind, std::string_view from,
                          std::string_view to) {
  const char* way = kind == 1    ? "HtoD"
                    : kind == 2  ? "DtoH"
                    : kind == 8  ? "DtoD"
                    : kind == 10 ? "PtoP"
                                 : "Other";
  event.name = builder.text(fmt::format("Memcpy {} ({} -> {})", way, from, to));
  if (kind == 1) event.direction = GpuEvent::Direction::to_device;
  if (kind == 2) event.direction = GpuEvent::Direction::to_host;
  event.pageable = from == "Pageable" || to == "Pageable";
}

}  // namespace ampbench::timeline
