#include "reports/html/step_timelines.h"

#include <algorithm>

#include "reports/html/assets.h"
#include "reports/html/bar_chart.h"
#include "reports/html/colours.h"
#include "reports/html/markup.h"

namespace ampbench::html {
namespace {

using timeline::Sketch;
using timeline::SketchLane;
using timeline::SketchSpan;

// The kernel classes are more than a reader can tell apart by colour. A matmul has its precision's.
Key kernel_key(const SketchSpan& span, bool on_gpu) {
  using enum timeline::KernelClass;
  if (span.kind == tensor_core || span.kind == matmul) {
    const std::string colour = arithmetic_colour(span.type);
    const std::string words = colour == "untyped" ? "matmul" : colour + " matmul";
    if (on_gpu && span.kind == matmul && is_16_bit(span.type))
      return {colour + " faint", words + " without tensor cores"};
    return {colour, words};
  }
  if (span.kind == cast || span.kind == layout || span.kind == scaler || span.kind == quantize)
    return {"overhead", "casts, layout, scaling"};
  if (span.kind == communication) return {"communication", "communication"};
  return on_gpu ? Key{"plain", "other kernels"} : Key{"on-cpu", "CPU operations"};
}

Key span_key(const SketchLane& lane, const SketchSpan& span, const std::string& name) {
  if (span.what == SketchSpan::What::phase) return {name, name};  // One of Phase's names.
  if (span.what == SketchSpan::What::wait) return {"waits", "CPU waiting for the GPU"};
  if (span.what == SketchSpan::What::copy) return {"copies", "memory copies"};
  return kernel_key(span, lane.on_gpu);
}

// Spans are grouped under their name, which may be kilobytes long and so is written only once.
std::string lane_svg(const Sketch& sketch, const SketchLane& lane, double axis_ms, std::vector<Key>& keys) {
  std::map<std::tuple<SketchSpan::What, std::size_t, std::size_t, std::string>, std::string> groups;
  for (const SketchSpan& span : lane.spans) {
    const Key key = span_key(lane, span, sketch.names[span.name]);
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
    groups[{span.what, span.name, span.launched_by, key.classes}] +=
        fmt::format("<rect x={:.4f} width={:.4f} height=1{} />", span.start_ms, span.ms,
                    span.count > 1 ? fmt::format(" data-count={}", span.count) : "");
  }
  std::string svg = fmt::format(
      R"(<svg class=sketch viewBox="0 0 {:.4f} 1" preserveAspectRatio=none role=img aria-label="{}">)",
      axis_ms, escaped(lane.title));
  for (const auto& [group, rectangles] : groups) {
    const auto& [what, name, launched_by, classes] = group;
    const std::string& operation = sketch.names[launched_by];
    svg += fmt::format("<g class=\"{}\"><title>{}{}</title>{}</g>\n", classes, escaped(sketch.names[name]),
                       operation.empty() ? "" : "\nlaunched by " + escaped(operation), rectangles);
  }
  return svg + "</svg>";
}

}  // namespace

std::string step_timelines(std::vector<TitledSketch> sketches) {
  constexpr std::size_t kMostOnAPage = 40'000;  // Spans. Beyond this, zooming stutters.
  std::erase_if(sketches, [](const TitledSketch& one) { return !(one.sketch->ms > 0); });
  const std::size_t count = sketches.size();
  std::size_t kept = 0;
  double axis_ms = 0;
  for (std::size_t spans = 0; kept < std::min(count, kMostRows) && spans < kMostOnAPage; ++kept) {
    for (const SketchLane& lane : sketches[kept].sketch->lanes) spans += lane.spans.size();
    axis_ms = std::max(axis_ms, sketches[kept].sketch->ms);
  }
  if (kept == 0) return "";
  std::vector<Key> keys;
  std::string html = "<figure class=timeline>";
  for (const auto& [title, sketch] : std::span(sketches).first(kept)) {
    html += element("h4",
                    fmt::format("{}{} ms", title.empty() ? "" : title + ": ", milliseconds_text(sketch->ms)));
    html += "<div class=lanes>" + rules({0, axis_ms}, " ms");
    for (const SketchLane& lane : sketch->lanes)
      html += element("span", lane.title) + "<div class=track>" + lane_svg(*sketch, lane, axis_ms, keys) +
              "</div>\n";
    html += "</div>";
  }
  // The phases first, in their own order.
  const Spellings phases = spellings(Phase{});
  std::ranges::stable_sort(keys, {},
                           [&](const Key& key) { return std::ranges::find(phases.values, key.classes); });
  const std::string remarks = fmt::format(
      "{}{}Time runs from when the CPU begins until the last kernel ends. A blank stretch is idle time, or "
      "code that the profiler did not record.",
      kept < count ? fmt::format("The first {} of {}. ", kept, count) : "",
      kept > 1 ? "The timelines share one scale. " : "");
  return html + legend(keys) + caption(remarks) +
         fmt::format("</figure><script>\n{}</script>\n", report_asset("timeline.js"));
}

}  // namespace ampbench::html
