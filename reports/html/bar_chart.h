// Labelled rows over one axis. They are plain HTML, so they reflow on a phone.
#pragma once

#include "reports/html/scale.h"

namespace ampbench::html {

struct BarRow {
  std::string label;
  std::string colour;  // A precision's, for a dot before the label.
  std::string marks;   // From the chart's own functions.
  std::string figure;
  std::string link;  // The id of the section that the label leads to.
};

class BarChart {
 public:
  explicit BarChart(Scale scale) : scale_(scale) {}

  // A row's marks. A tip is plain text, shown on hover.
  [[nodiscard]] std::string bar(double from, double to, const std::string& colour,
                                const std::string& tip) const;
  // It starts where the piece before it ends.
  [[nodiscard]] std::string piece(double length, const std::string& colour, const std::string& tip) const;
  [[nodiscard]] std::string whisker(double low, double high) const;
  [[nodiscard]] std::string line(double at, const std::string& classes = "mark") const;
  [[nodiscard]] static std::string lane(const std::string& marks);  // One of several, in a single row.

  void add_heading(const std::string& text);
  void add_row(const BarRow& row);

  // Empty with no rows. `unit` follows each tick's number.
  [[nodiscard]] std::string html(const std::string& axis_title, const std::string& unit = "") const;

 private:
  Scale scale_;
  std::string rows_;
};

// An axis's grid lines and their numbers.
std::string rules(const Scale& scale, const std::string& unit);

}  // namespace ampbench::html
