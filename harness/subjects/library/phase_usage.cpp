#include "harness/subjects/library/phase_usage.h"

#include "harness/timeline/intervals.h"

namespace ampbench::library {

ByPhase<timeline::Usage> usage_by_phase(const timeline::Timeline& timeline,
                                        const std::vector<std::string>& phases, int steps) {
  ByPhase<timeline::Usage> usage;
  for (const std::string& name : phases) usage[name] = {};
  std::map<timeline::Nanos, const timeline::HostEvent*> ranges_by_end;
  std::map<timeline::Correlation, timeline::Nanos> launches;
  for (const timeline::HostEvent& event : timeline.host) {
    if (event.kind == timeline::HostEvent::Kind::call) {
      launches[event.correlation] = event.start;
    } else if (usage.find(timeline.texts[event.name]) != nullptr) {
      ranges_by_end.emplace(event.end, &event);
    }
  }
  for (const timeline::GpuEvent& event : timeline.gpu) {
    const auto launch = launches.find(event.correlation);
    if (event.kind != timeline::GpuEvent::Kind::kernel || launch == launches.end()) continue;
    const auto range = ranges_by_end.upper_bound(launch->second);
    if (range == ranges_by_end.end() || range->second->start > launch->second) continue;
    timeline::Usage& total = usage[timeline.texts[range->second->name]];
    ++total.kernels;
    total.kernel_ms += timeline::to_ms(event.end - event.start);
  }
  for (auto& [name, total] : usage.entries) {
    total.kernels /= steps;
    total.kernel_ms /= steps;
  }
  return usage;
}

}  // namespace ampbench::library
