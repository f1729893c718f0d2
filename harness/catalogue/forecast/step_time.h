// A whole step on a card: the GPU's time, the CPU's, and what they come to together.
#pragma once

#include "harness/catalogue/forecast/card.h"

namespace ampbench::forecast {

struct StepTime {
  double step_ms = 0, gpu_ms = 0, cpu_ms = 0;

  // CPUs differ by a factor of two, so from here on the CPU may set the pace.
  [[nodiscard]] bool risks_cpu_bound() const { return cpu_ms > 0.5 * gpu_ms; }
};

double work_ms(const Card& card, const Work& work);                // On the GPU, for all of its `count`.
double launching_ms(const Step& step, const Constants& fit = {});  // On the CPU, without the step's own.
StepTime step_time(const Card& card, const Step& step);
StepTime combined(double gpu_ms, double cpu_ms, const OwnTime& own, const Constants& fit = {});

// The longer of its FLOPs at the published peak and its bytes at the published bandwidth.
double lower_bound_ms(const GpuModel& gpu, const Work& work);

}  // namespace ampbench::forecast
