#include "reports/html/plot.h"

#include <algorithm>
#include <cmath>

#include "reports/html/markup.h"

namespace ampbench::html {
namespace {

Scale scale_of(const std::vector<Point>& points, double Point::*coordinate, Spacing spacing) {
  const auto [low, high] = std::ranges::minmax(points, {}, coordinate);
  return scale_around(low.*coordinate, high.*coordinate, spacing);
}

std::string svg_tip(const std::string& tip) { return "<title>" + escaped_lines(tip) + "</title>"; }

}  // namespace

Plot::Plot(const std::vector<Point>& points, Spacing x, Spacing y)
    : x_(scale_of(points, &Point::x, x)), y_(scale_of(points, &Point::y, y)) {}

// A polyline takes no percentages, so it gets a stretched frame of its own.
void Plot::line(const std::vector<Point>& points, const std::string& classes) {
  body_ += fmt::format(R"(<svg viewBox="0 0 100 100" preserveAspectRatio=none><polyline class="{}" points=")",
                       classes);
  for (const Point& point : points)
    body_ += fmt::format("{:.2f},{:.2f} ", x_.percent(point.x), down(point.y));
  body_ += "\"/></svg>";
}

void Plot::dot(Point at, const std::string& classes, const std::string& tip, int radius) {
  body_ += fmt::format(R"(<circle class="{}" cx="{:.2f}%" cy="{:.2f}%" r="{}">{}</circle>)", classes,
                       x_.percent(at.x), down(at.y), radius, svg_tip(tip));
}

void Plot::box(Point low, Point high, const std::string& classes, const std::string& tip) {
  body_ +=
      fmt::format(R"(<rect class="{}" x="{:.2f}%" y="{:.2f}%" width="{:.2f}%" height="{:.2f}%">{}</rect>)",
                  classes, x_.percent(low.x), down(high.y), x_.percent(high.x) - x_.percent(low.x),
                  down(low.y) - down(high.y), svg_tip(tip));
}

void Plot::label(Point at, const std::string& words) {
  body_ += fmt::format(R"(<text class=label x="{:.2f}%" y="{:.2f}%" dy=-7 text-anchor={}>{}</text>)",
                       x_.percent(at.x), down(at.y), x_.percent(at.x) > 50 ? "end" : "start", escaped(words));
}

void Plot::x_tick(double x, const std::string& words) {
  grid_ += fmt::format(R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)"
                       R"(<text x="{0:.2f}%" y="100%" dy=17 text-anchor=middle>{1}</text>)",
                       x_.percent(x), escaped(words));
}

// A phone has room for only every other name.
void Plot::x_name(double x, const std::string& name) {
  longest_name_ = std::max(longest_name_, width_of(name));
  grid_ += fmt::format(R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)"
                       R"(<svg x="{0:.2f}%" y="100%"><text class="name{1}" text-anchor=end>{2}</text></svg>)",
                       x_.percent(x), names_++ % 2 == 1 ? " odd" : "", escaped(name));
}

void Plot::add_x_ticks() {
  for (const double tick : x_.ticks()) {
    // Steps and exponents are whole.
    if (x_.spacing == Spacing::logarithmic || tick == std::round(tick)) x_tick(tick, tick_text(tick));
  }
}

void Plot::add_y_ticks(const std::string& unit) {
  for (const double tick : y_.ticks()) {
    grid_ += fmt::format(R"(<line y1="{0:.2f}%" y2="{0:.2f}%" x2="100%"/>)"
                         R"(<text y="{0:.2f}%" dx=-7 dy=4 text-anchor=end>{1}{2}</text>)",
                         down(tick), tick_text(tick), unit);
  }
}

std::string Plot::html(const AxisTitles& titles) const {
  return fmt::format(
      "<figure class=plot style=\"--name-length:{0}\"><p class=y-title>{1}</p><svg role=img aria-label=\"{1} "
      "against {2}\">{3}{4}"
      "</svg><p class=axis-title>{2}</p></figure>\n",
      longest_name_, escaped(titles.y), escaped(titles.x), grid_, body_);
}

}  // namespace ampbench::html
