// Speed-up against batch size, and where it breaks even.
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "reports/html/charts.h"
#include "reports/html/colours.h"
#include "reports/html/markup.h"
#include "reports/html/plot.h"

namespace ampbench::html {
namespace {

// Where a line that ends above 1 last rises through it.
std::optional<double> break_even(const std::vector<Point>& points) {
  for (std::size_t i = points.size() - 1; i > 0; --i) {
    const Point& a = points[i - 1];
    const Point& b = points[i];
    if (a.y <= 1) return a.x * std::pow(b.x / a.x, std::log(1 / a.y) / std::log(b.y / a.y));
  }
  return std::nullopt;
}

}  // namespace

std::string batch_plot(const Part& part) {
  std::vector<CaseSpec> specs;
  for (const LabelledCase& entry : part.group.cases) specs.emplace_back(entry.result->spec).batch = 0;
  const std::vector<std::string> labels = case_labels(specs);
  std::map<std::string, std::map<Index, const CaseResult*>> series;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const CaseResult* result = part.group.cases[i].result;
    if (result->speedup) series[labels[i]][result->spec.batch] = result;
  }
  std::erase_if(series,
                [](const auto& entry) { return entry.second.size() < 2 || entry.second.size() > kMostRows; });
  while (series.size() > 8) series.erase(std::prev(series.end()));
  if (series.empty()) return "";

  std::vector<Point> extent;
  std::set<Index> batches;
  for (const auto& line : series) {
    for (const auto& [batch, result] : line.second) {
      const auto x = static_cast<double>(batch);
      extent.insert(extent.end(), {{x, result->speedup->low}, {x, result->speedup->high}, {x, 1}});
      batches.insert(batch);
    }
  }
  Plot plot(extent, Spacing::logarithmic, Spacing::logarithmic);
  plot.add_y_ticks("x");
  for (const double tick :
       batches.size() <= 10 ? std::vector<double>(batches.begin(), batches.end()) : plot.x().ticks())
    plot.x_tick(tick, tick_text(tick));
  plot.line({{plot.x().low, 1}, {plot.x().high, 1}}, "level");
  std::map<std::string, std::size_t> uses;
  std::vector<Key> keys;
  for (const auto& [label, cases] : series) {
    const std::string colour = case_colour(cases.begin()->second->spec);
    std::vector<Point> points;
    for (const auto& [batch, result] : cases) {
      const Point& at = points.emplace_back(Point{static_cast<double>(batch), result->speedup->median});
      plot.line({{at.x, result->speedup->low}, {at.x, result->speedup->high}}, "faint " + colour);
      plot.dot(at, colour, fmt::format("{} at batch {}: {}", label, batch, speedup_text(*result->speedup)));
    }
    // Series of one precision share a colour, so their dashes differ.
    const std::string stroke = colour + std::array{"", " dashed", " dotted"}.at(uses[colour]++ % 3);
    plot.line(points, stroke);
    const bool gains = cases.rbegin()->second->speedup->verdict == Verdict::faster;
    const auto crossing = gains ? break_even(points) : std::nullopt;
    const std::string outcome = crossing ? fmt::format("breaks even near batch {:.0f}", *crossing)
                                : gains  ? "ahead at every batch"
                                         : "no clear gain at the largest batch";
    if (crossing) plot.dot({*crossing, 1}, "ring " + colour, label + " " + outcome, 7);
    keys.push_back({"stroke " + stroke, label + ": " + outcome});
  }
  return plot.html({.x = "batch size", .y = "speed-up"}) + legend(keys);
}

}  // namespace ampbench::html
