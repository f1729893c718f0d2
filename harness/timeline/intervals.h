// Stretches of time, and the time that many of them cover.
#pragma once

#include <algorithm>
#include <vector>

#include "harness/timeline/timeline.h"

namespace ampbench::timeline {

constexpr double to_ms(Nanos time) { return static_cast<double>(time) / 1e6; }

constexpr double to_us(Nanos time) { return static_cast<double>(time) / 1e3; }

struct Interval {
  Nanos start = 0, end = 0;

  [[nodiscard]] Nanos length() const { return end - start; }
  [[nodiscard]] Interval within(Interval other) const {
    const Nanos from = std::max(start, other.start);
    return {from, std::max(from, std::min(end, other.end))};
  }
};

// The time that any of some intervals cover.
class Coverage {
 public:
  Coverage() = default;
  explicit Coverage(std::vector<Interval> intervals) {
    if (!std::ranges::is_sorted(intervals, {}, &Interval::start))
      std::ranges::sort(intervals, {}, &Interval::start);
    for (const Interval& next : intervals) {
      if (!pieces_.empty() && next.start <= pieces_.back().end) {
        pieces_.back().end = std::max(pieces_.back().end, next.end);
      } else {
        pieces_.push_back(next);
      }
    }
    for (const Interval& piece : pieces_) before_.push_back(before_.back() + piece.length());
  }

  [[nodiscard]] Nanos total() const { return before_.back(); }
  [[nodiscard]] Nanos within(Interval interval) const { return until(interval.end) - until(interval.start); }
  [[nodiscard]] bool holds(Nanos time) const { return within({time, time + 1}) > 0; }
  [[nodiscard]] const std::vector<Interval>& pieces() const { return pieces_; }

 private:
  [[nodiscard]] Nanos until(Nanos time) const {
    const auto piece = std::ranges::upper_bound(pieces_, time, {}, &Interval::end);
    const Nanos partly = piece == pieces_.end() ? 0 : std::max<Nanos>(0, time - piece->start);
    return before_[piece - pieces_.begin()] + partly;
  }

  std::vector<Interval> pieces_;
  std::vector<Nanos> before_{0};
};

}  // namespace ampbench::timeline
