// How far values are from their FP32 twins. Sums are in FP64, and a value that is not finite spoils the
// figure.
#pragma once

#include <optional>
#include <span>

#include "harness/core/tensor.h"

namespace ampbench::accuracy {

using FloatSpan = std::span<const float>;

std::optional<double> if_finite(double value);

struct Distance {
  std::optional<double> max_abs, relative;  // The second is |got - want| / |want|, in the 2-norm.
  std::optional<double> largest, largest_wanted;
  Index non_finite = 0;
};
Distance distance(FloatSpan got, FloatSpan want);

struct LogitDistance {
  std::optional<double> top1_agreement, kl_divergence;  // The mean over rows of KL(want || got), in nats.
};
LogitDistance logit_distance(FloatSpan got, FloatSpan want, Index classes);

class Cosine {
 public:
  Cosine() = default;
  Cosine(double ab, double aa, double bb) : ab_(ab), aa_(aa), bb_(bb) {}

  void add(FloatSpan a, FloatSpan b);
  void add(const Cosine& other);
  [[nodiscard]] std::optional<double> value() const;  // 1 if both are all zero, and 0 if one is.

 private:
  double ab_ = 0, aa_ = 0, bb_ = 0;
};

}  // namespace ampbench::accuracy
