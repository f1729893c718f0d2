// What each loss scale would do to a model's gradients in FP16.
#pragma once

#include <array>

#include "harness/accuracy/distances.h"
#include "harness/accuracy/report.h"

namespace ampbench::accuracy {

// Counts FP32 gradients by their power of two. A loss scale only shifts those, so one count serves every
// scale.
class Magnitudes {
 public:
  // A tensor that is `judged` makes a scale unsafe if it loses more than 1% of its magnitude there.
  void add(FloatSpan gradient, bool judged);

  // The same from a sample, in bins by FP32's biased exponent. The largest value is the whole tensor's.
  struct Binned {
    std::vector<int> exponents;
    std::vector<double> counts, masses;
    float largest = 0;
    bool judged = false;
  };
  void add(const Binned& gradient);

  [[nodiscard]] std::vector<GradientBin> histogram() const;
  [[nodiscard]] std::vector<ScaleOutcome> outcomes() const;

 private:
  using Bins = std::array<double, 256>;  // By FP32's biased exponent.

  void add_mass(Bins mass);

  Bins counts_{}, rounded_counts_{};
  std::vector<Bins> mass_shares_;
  double total_ = 0;
};

}  // namespace ampbench::accuracy
