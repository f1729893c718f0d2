#include "reports/html/waterfall.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "reports/html/bar_chart.h"
#include "reports/html/markup.h"

namespace ampbench::html {
namespace {

// Savings first and the largest of each kind first, so that the bars go down and then up.
std::vector<Waterfall::Part> parts_to_draw(const Waterfall& waterfall) {
  const double visible_ms = 0.001 * std::max(waterfall.first.ms, waterfall.last.ms);
  std::vector<Waterfall::Part> parts = waterfall.parts;
  std::erase_if(parts, [&](const Waterfall::Part& part) { return !(std::abs(part.ms) > visible_ms); });
  std::ranges::stable_sort(
      parts, {}, [](const Waterfall::Part& part) { return std::pair(part.ms > 0, -std::abs(part.ms)); });
  double rest_ms = waterfall.last.ms - waterfall.first.ms;
  for (const Waterfall::Part& part : parts) rest_ms -= part.ms;
  if (std::abs(rest_ms) > visible_ms) parts.push_back({waterfall.rest, rest_ms});
  return parts;
}

}  // namespace

std::string waterfall_chart(const Waterfall& waterfall) {
  const std::vector<Waterfall::Part> parts = parts_to_draw(waterfall);
  std::vector<double> levels{waterfall.first.ms};
  for (const Waterfall::Part& part : parts) levels.push_back(levels.back() + part.ms);
  Scale scale = scale_up_to(std::max(std::ranges::max(levels), waterfall.last.ms));
  scale.low = std::min(0.0, std::ranges::min(levels));
  BarChart chart(scale);
  const auto add_end = [&](const Waterfall::End& end, const std::string& joint) {
    const std::string figure = milliseconds_text(end.ms) + " ms";
    chart.add_row({.label = end.label,
                   .marks = chart.bar(0, end.ms, end.colour, end.label + ": " + figure) + joint,
                   .figure = figure});
  };
  add_end(waterfall.first, chart.line(levels[0], "joint"));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto& [label, ms] = parts[i];
    const std::string figure = fmt::format("{}{} ms", ms > 0 ? "+" : "−", milliseconds_text(std::abs(ms)));
    chart.add_row(
        {.label = label,
         .marks = chart.bar(levels[i], levels[i + 1], ms > 0 ? "cost" : "saving", label + ": " + figure) +
                  chart.line(levels[i + 1], "joint"),
         .figure = figure});
  }
  add_end(waterfall.last, "");
  return "<div class=waterfall>" + chart.html("ms a step") + "</div>";
}

std::string change_part_words(timeline::ChangePart part) {
  return std::array{"matmul, convolution", "casts",          "GradScaler", "layout conversion", "GPU idle",
                    "waiting for input",   "everything else"}
      .at(static_cast<std::size_t>(part));
}

}  // namespace ampbench::html
