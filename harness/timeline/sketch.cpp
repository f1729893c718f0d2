// A typical step's phases, operations and kernels, few enough to draw.
#include "harness/timeline/analysis.h"
#include "harness/timeline/inputs.h"

namespace ampbench::timeline {
namespace {

constexpr std::size_t kMostSpans = 4000;  // In a lane.
constexpr std::size_t kMostStreamLanes = 3;

// Joins spans shorter than `short_ms` while together they stay so, which keeps every longer idle gap.
std::vector<SketchSpan> short_spans_joined(const std::vector<SketchSpan>& spans, double short_ms) {
  std::vector<SketchSpan> joined;
  double longest_ms = 0;
  for (const SketchSpan& span : spans) {
    const double end_ms = span.start_ms + span.ms;
    if (joined.empty() || joined.back().ms > short_ms || end_ms - joined.back().start_ms > short_ms) {
      joined.push_back(span);
      longest_ms = span.ms;
      continue;
    }
    const SketchSpan before = joined.back();
    SketchSpan& both = joined.back();
    if (span.ms > longest_ms) both = span;
    longest_ms = std::max(longest_ms, span.ms);
    both.start_ms = before.start_ms;
    both.ms = std::max(before.ms, end_ms - before.start_ms);
    both.count = before.count + 1;
  }
  return joined;
}

class Sketcher {
 public:
  Sketcher(const Focus& focus, Interval whole)
      : focus_(focus), whole_(whole), sketch_{to_ms(whole.length())} {}

  void add_phases(const PhaseMap& phases, Interval time) {
    SketchLane lane{.title = "CPU phase"};
    phases.split(time, [&](Phase phase, Interval piece) {
      if (piece.length() > 0) add(lane, piece, name_of(phase)).what = SketchSpan::What::phase;
    });
    keep(std::move(lane));
  }

  // With no GPU, the matmuls and casts inside the top-level operations are the work, and get a lane.
  void add_operations(Interval time) {
    SketchLane operations{.title = "CPU operations"};
    SketchLane inner{.title = "matmuls, casts"};
    for (const HostNode& node : focus_.nodes_in(time)) {
      if (node.waits || node.blocked) {
        add(operations, node.time(), focus_.name(node)).what = SketchSpan::What::wait;
      } else if (node.outermost == &node || (node.is_call() && !focus_.has_operations)) {
        add(operations, node.time(), focus_.name(node));
      }
      const bool multiplies = node.role() == Role::matmul;
      if (!focus_.work.empty() || node.charged != &node || !(multiplies || node.role() == Role::cast))
        continue;
      SketchSpan& span = add(inner, node.time(), focus_.name(node));
      span.kind = multiplies ? KernelClass::matmul : KernelClass::cast;
      span.type = first_type(focus_.timeline.texts[node.event->types]);
    }
    keep(std::move(operations));
    keep(std::move(inner));
  }

  // A lane for each of the busiest streams. The last takes the others too.
  void add_gpu_work() {
    std::vector<const Work*> own;
    SketchLane earlier{.title = "GPU, step before", .on_gpu = true};
    std::map<std::uint32_t, Nanos> times;
    for (const Work& item : focus_.work) {
      const Nanos shown = item.time().within(whole_).length();
      if (shown == 0) continue;
      // The CPU runs ahead, so the GPU may still be at work on what it was given before.
      if (item.launch != nullptr && item.launch->event->start < whole_.start) {
        add_gpu_span(earlier, item);
      } else {
        own.push_back(&item);
        times[item.event->stream] += shown;
      }
    }
    keep(std::move(earlier));
    std::vector<std::uint32_t> streams;
    for (const auto& entry : times) streams.push_back(entry.first);
    std::ranges::stable_sort(streams, std::greater(), [&](std::uint32_t stream) { return times[stream]; });
    std::vector<SketchLane> lanes(std::min(streams.size(), kMostStreamLanes));
    for (std::size_t i = 0; i < lanes.size(); ++i)
      lanes[i] = {.title = streams.size() > 1 ? "GPU stream " + std::to_string(streams[i]) : "GPU",
                  .on_gpu = true};
    if (streams.size() > lanes.size()) lanes.back().title = "other streams";
    streams.resize(lanes.size() - std::min<std::size_t>(1, lanes.size()));
    for (const Work* item : own)
      add_gpu_span(lanes[std::ranges::find(streams, item->event->stream) - streams.begin()], *item);
    for (SketchLane& lane : lanes) keep(std::move(lane));
  }

  Sketch finish() {
    for (TextId id = 0; id < names_.size(); ++id) sketch_.names.push_back(names_[id]);
    return std::move(sketch_);
  }

 private:
  SketchSpan& add(SketchLane& lane, Interval time, const std::string& name) {
    const Interval shown = time.within(whole_);
    return lane.spans.emplace_back(SketchSpan{.start_ms = to_ms(shown.start - whole_.start),
                                              .ms = to_ms(shown.length()),
                                              .name = names_.add(name)});
  }

  void add_gpu_span(SketchLane& lane, const Work& item) {
    const GpuEvent::Kind kind = item.event->kind;
    const bool moves_memory = kind == GpuEvent::Kind::copy || kind == GpuEvent::Kind::memset;
    const std::string& name = focus_.timeline.texts[item.event->name];
    SketchSpan& span = add(lane, item.time(), name);
    if (name.empty()) span.name = names_.add(moves_memory ? "memory copy" : "CUDA graph or unnamed kernel");
    if (moves_memory) span.what = SketchSpan::What::copy;
    if (item.is_kernel()) span.kind = item.facts->kind;
    if (item.facts->is_matmul()) span.type = focus_.arithmetic_of(item);
    if (item.launch != nullptr && item.launch->charged != nullptr)
      span.launched_by = names_.add(focus_.name(*item.launch->charged));
  }

  void keep(SketchLane lane) {
    if (lane.spans.empty()) return;
    if (lane.spans.size() > kMostSpans) {
      // This ends: once a part is the whole step, everything is one span.
      std::vector<SketchSpan> fewer = lane.spans;
      for (double parts = 16 * kMostSpans; fewer.size() > kMostSpans; parts /= 2)
        fewer = short_spans_joined(lane.spans, sketch_.ms / parts);
      lane.spans = std::move(fewer);
    }
    sketch_.lanes.push_back(std::move(lane));
  }

  const Focus& focus_;
  const Interval whole_;
  Sketch sketch_;
  Texts names_;
};

}  // namespace

Sketch sketch_of(const Focus& focus, const Loop& loop, const Steps& steps) {
  std::vector<Step> by_length = steps.list;
  std::ranges::stable_sort(by_length, {}, [](const Step& step) { return step.span.length(); });
  const Step& step = by_length[(by_length.size() - 1) / 2];
  const Interval whole{step.host.start, std::max(step.span.end, step.host.end)};
  if (whole.length() <= 0) return {};
  Sketcher sketcher(focus, whole);
  sketcher.add_phases(loop.phases, step.host);
  sketcher.add_operations(step.host);
  sketcher.add_gpu_work();
  return sketcher.finish();
}

}  // namespace ampbench::timeline
