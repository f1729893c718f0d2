// An SVG with two axes. Places are percentages, so it fills any width while its text keeps its size.
#pragma once

#include "reports/html/scale.h"

namespace ampbench::html {

struct Point {
  double x, y;
};

struct AxisTitles {
  std::string x, y;
};

class Plot {
 public:
  // Its axes hold these points.
  Plot(const std::vector<Point>& points, Spacing x, Spacing y);

  [[nodiscard]] const Scale& x() const { return x_; }
  [[nodiscard]] const Scale& y() const { return y_; }

  // A tip is plain text, shown on hover.
  void line(const std::vector<Point>& points, const std::string& classes);
  void dot(Point at, const std::string& classes, const std::string& tip, int radius = 4);
  void box(Point low, Point high, const std::string& classes, const std::string& tip);
  void label(Point at, const std::string& words);  // Above the point, and running towards the middle.

  void x_tick(double x, const std::string& words);
  void x_name(double x, const std::string& name);  // A tick with a long, slanted text.
  void add_x_ticks();
  void add_y_ticks(const std::string& unit = "");

  [[nodiscard]] std::string html(const AxisTitles& titles) const;

 private:
  [[nodiscard]] double down(double y) const { return 100 - y_.percent(y); }

  Scale x_, y_;
  std::string grid_, body_;
  int names_ = 0;
  std::size_t longest_name_ = 0;
};

}  // namespace ampbench::html
