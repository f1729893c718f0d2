// Rates against arithmetic intensity, under what the device can do.
#include <algorithm>

#include "harness/catalogue/catalogue.h"
#include "reports/html/charts.h"
#include "reports/html/colours.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"

namespace ampbench::html {
namespace {

constexpr std::size_t kMostDots = 2000;

struct RateDot {
  double gflops, gb_s;
  std::string colour, name;

  [[nodiscard]] Point at() const { return {gflops / gb_s, gflops}; }
};

struct Roof {
  double gb_s = 0;
  std::map<std::string, double> gflops;  // By colour.
  std::string words;
};

std::optional<Roof> published_roof(const std::vector<RateDot>& dots, const DeviceInfo& device) {
  const GpuModel gpu = gpu_like(device);
  if (!gpu.listed || !(gpu.bandwidth_gb_s > 0 && gpu.fp32_tflops > 0)) return std::nullopt;
  Roof roof{
      .gb_s = gpu.bandwidth_gb_s,
      .words = fmt::format("The roof is the published peaks of the {}. Data that stays in the cache can "
                           "pass its slope.",
                           gpu.name)};
  for (const RateDot& dot : dots) {
    if (roof.gflops.contains(dot.colour)) continue;
    Precision precision = dot.colour == "untyped" ? Precision::fp32 : parse_name<Precision>(dot.colour);
    if (precision == Precision::torch_default) precision = Precision::tf32;  // Its convolutions use that.
    // A type with no unit of its own is computed in FP32.
    roof.gflops[dot.colour] = 1000 * std::max(gpu.peak_tflops(precision), gpu.fp32_tflops);
  }
  return roof;
}

Roof best_seen_roof(const std::vector<RateDot>& dots) {
  Roof roof{.words =
                "The roof is the best rates seen in this run, since the catalogue has no peaks for this "
                "device. Its true peaks may be far higher."};
  for (const RateDot& dot : dots) {
    roof.gb_s = std::max(roof.gb_s, dot.gb_s);
    roof.gflops[dot.colour] = std::max(roof.gflops[dot.colour], dot.gflops);
  }
  return roof;
}

std::string roofline_of(const std::vector<RateDot>& dots, const DeviceInfo& device) {
  if (dots.empty()) return "";
  const std::optional<Roof> published = published_roof(dots, device);
  const Roof roof = published ? *published : best_seen_roof(dots);
  std::vector<Point> extent;
  for (const RateDot& dot : dots) extent.push_back(dot.at());
  // Both sides of each ridge show, wherever the dots are.
  for (const auto& [colour, peak] : roof.gflops)
    extent.insert(extent.end(), {{peak / roof.gb_s / 2, peak / 2}, {2 * peak / roof.gb_s, 1.2 * peak}});
  Plot plot(extent, Spacing::logarithmic, Spacing::logarithmic);
  plot.add_x_ticks();
  plot.add_y_ticks();
  std::vector<Key> keys;
  const std::string lead = published ? "up to " : "best seen, ";
  double highest = 0;
  std::map<double, int> uses;
  for (const auto& [colour, peak] : roof.gflops) {
    // Equal peaks would hide each other.
    plot.line({{peak / roof.gb_s, peak}, {plot.x().high, peak}},
              "roof " + colour + (uses[peak]++ > 0 ? " dashed" : ""));
    keys.push_back({colour, (colour == "untyped" ? "" : colour + ": ") + lead + flop_rate_text(peak * 1e9)});
    highest = std::max(highest, peak);
  }
  const double start = std::max(plot.x().low, plot.y().low / roof.gb_s);
  plot.line({{start, start * roof.gb_s}, {highest / roof.gb_s, highest}}, "roof level");
  keys.push_back({"stroke level", fmt::format("memory: {}{} GB/s", lead, milliseconds_text(roof.gb_s))});
  for (const RateDot& dot : dots) {
    plot.dot(dot.at(), "faint " + dot.colour,
             fmt::format("{}\n{}, {} GB/s", dot.name, flop_rate_text(dot.gflops * 1e9),
                         milliseconds_text(dot.gb_s)));
  }
  return plot.html({.x = "FLOPs for each byte moved", .y = "GFLOP/s"}) + legend(keys) + caption(roof.words);
}

}  // namespace

std::string roofline_plot(const Part& part) {
  std::vector<RateDot> dots;
  for (const LabelledCase& entry : part.group.cases) {
    const CaseResult& result = *entry.result;
    const auto add = [&](const std::string& name, double flops, double bytes, double ms) {
      if (!(flops > 0 && bytes > 0 && ms > 0) || dots.size() == kMostDots) return;
      dots.push_back({flops / ms / 1e6, bytes / ms / 1e6, case_colour(result.spec),
                      fmt::format("{}: {}, {} ms", entry.label, name, milliseconds_text(ms))});
    };
    for (const LayerResult& layer : result.layers)
      add(layer.name + " " + name_of(layer.direction), layer.flops, layer.bytes, layer.ms);
    if (result.timing)
      add("a step", result.flops.value_or(0), result.bytes.value_or(0), result.timing->step_ms.median);
  }
  return roofline_of(dots, part.run->platform.device);
}

std::string operation_roofline(const Results& run) {
  std::vector<RateDot> dots;
  for (const OperationResult& row : run.operations) {
    if (row.flops_per_s > 0 && row.bytes_per_s > 0 && dots.size() < kMostDots)
      dots.push_back({row.flops_per_s / 1e9, row.bytes_per_s / 1e9, operation_colour(row), row.name});
  }
  return roofline_of(dots, run.platform.device);
}

}  // namespace ampbench::html
