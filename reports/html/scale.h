// Where a value falls along a chart's axis, and which values get a tick.
#pragma once

#include <string>
#include <vector>

namespace ampbench::html {

enum class Spacing { linear, logarithmic };

struct Scale {
  double low = 0, high = 1;
  Spacing spacing = Spacing::linear;

  [[nodiscard]] double percent(double value) const;  // From 0 at `low` to 100 at `high`, and never beyond.
  [[nodiscard]] std::vector<double> ticks() const;   // Round numbers, few enough for a phone.
};

// With a little room at each end.
Scale scale_around(double low, double high, Spacing spacing);
// For lengths, which only compare from zero.
Scale scale_up_to(double high);

std::string tick_text(double value);

}  // namespace ampbench::html
