// How far a forecast may be off: the held-out errors of the fit, and more where no measurement stands behind
// it.
#pragma once

#include "harness/catalogue/forecast/step_time.h"
#include "harness/results/modelled.h"

namespace ampbench::forecast {

struct Doubt {
  double widening = 1;  // Of the interval's logarithm.
  std::vector<std::string> reasons;
};
Doubt doubt_about(const Card& card, const GpuModel& gpu, const Step& step);

Estimate step_estimate(const StepTime& time, const OwnTime& own, const Doubt& doubt);
Estimate speedup_estimate(double median, bool risks_cpu_bound, const Doubt& doubt);

}  // namespace ampbench::forecast
