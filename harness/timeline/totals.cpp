#include <set>

#include "harness/timeline/analysis.h"

namespace ampbench::timeline {

Totals totals_of(const Focus& focus) {
  const Timeline& timeline = focus.timeline;
  Totals totals;
  std::map<KernelClass, Nanos> class_times{{KernelClass::unknown, 0}};
  std::map<GpuEvent::Kind, Nanos> kind_times;
  std::map<GpuEvent::Kind, std::int64_t> kind_counts;
  std::vector<Interval> busy;
  for (const GpuEvent& event : timeline.gpu) {
    using enum GpuEvent::Kind;
    ++kind_counts[event.kind];
    kind_times[event.kind] += event.end - event.start;
    if (event.kind != graph) busy.push_back({event.start, event.end});
    if (event.kind != kernel) continue;
    ++totals.classes[focus.kernel_facts[event.name].kind].count;
    class_times[focus.kernel_facts[event.name].kind] += event.end - event.start;
  }
  // Every class is listed, so that a script can tell none from a misspelt key.
  for (std::size_t i = 0; i < spellings(KernelClass{}).values.size(); ++i)
    totals.classes[static_cast<KernelClass>(i)].us = to_us(class_times[static_cast<KernelClass>(i)]);
  totals.kernels = kind_counts[GpuEvent::Kind::kernel];
  totals.memcpys = kind_counts[GpuEvent::Kind::copy];
  totals.memsets = kind_counts[GpuEvent::Kind::memset];
  totals.graph_ranges = kind_counts[GpuEvent::Kind::graph];
  totals.kernel_us = to_us(kind_times[GpuEvent::Kind::kernel]);
  totals.graph_us = to_us(kind_times[GpuEvent::Kind::graph]);
  if (!busy.empty())
    totals.gpu_span_us = to_us(std::ranges::max(busy, {}, &Interval::end).end -
                               std::ranges::min(busy, {}, &Interval::start).start);
  totals.busy_us = to_us(Coverage(std::move(busy)).total());

  Nanos waiting = 0;
  std::set<TextId> steps;
  for (const HostEvent& event : timeline.host) {
    const std::string& name = timeline.texts[event.name];
    if (name.starts_with("ProfilerStep#")) steps.insert(event.name);
    if (event.kind != HostEvent::Kind::call || !name.ends_with("Synchronize")) continue;
    ++totals.sync_calls;
    waiting += event.end - event.start;
  }
  totals.sync_us = to_us(waiting);
  totals.profiler_steps = static_cast<std::int64_t>(steps.size());
  return totals;
}

}  // namespace ampbench::timeline
