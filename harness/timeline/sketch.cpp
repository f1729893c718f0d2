#include "harness/timeline/analysis.h"

namespace ampbench::timeline {

Sketch sketch_of(const Focus& focus, const Loop& loop, const Steps& steps) {
  constexpr Nanos kSlices = 400;
  std::vector<Step> by_length = steps.list;
  std::ranges::stable_sort(by_length, {}, [](const Step& step) { return step.span.length(); });
  const Step& step = by_length[(by_length.size() - 1) / 2];
  const Interval whole{step.host.start, step.span.end};
  const Nanos width = whole.length() / kSlices + 1;
  std::vector<std::map<KernelClass, Nanos>> times(static_cast<std::size_t>(whole.length() / width + 1));
  for (const Work& item : focus.work) {
    const Interval shown = item.time().within(whole);
    if (shown.length() == 0) continue;
    for (Nanos i = (shown.start - whole.start) / width; whole.start + i * width < shown.end; ++i) {
      const Nanos start = whole.start + i * width;
      times[i][item.facts->kind] += shown.within({start, start + width}).length();
    }
  }
  Sketch sketch{to_ms(whole.length())};
  for (const auto& by_class : times) {
    const Nanos start = whole.start + width * std::ssize(sketch.slices);
    Slice& slice = sketch.slices.emplace_back();
    if (start + width / 2 < step.host.end) slice.phase = loop.phases.at(start + width / 2);
    if (by_class.empty()) continue;
    slice.kind =
        std::ranges::max_element(by_class, {}, [](const auto& entry) { return entry.second; })->first;
    slice.busy = static_cast<double>(focus.busy.within({start, start + width})) / static_cast<double>(width);
  }
  return sketch;
}

}  // namespace ampbench::timeline
