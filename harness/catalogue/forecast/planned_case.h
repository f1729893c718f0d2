// One case of `plan`, from its steps and a card.
#pragma once

#include "harness/catalogue/catalogue.h"
#include "harness/catalogue/steps/work.h"
#include "harness/results/results.h"

namespace ampbench::forecast {

// What a case is on any card.
struct PlannedCase {
  CaseSpec spec;
  Index parameters = 0;
  Step step, baseline_step;
  std::string baseline = "fp32";
  std::string refusal;    // Why the subject cannot run in this case, if it cannot.
  std::string measuring;  // The command that would time it on a real card.
};

// For a subject that runs in PyTorch: support, memory and each phase's lower bound. A workload has
// model_case.
CaseResult bounded_case(const PlannedCase& planned, const GpuModel& gpu);

// Adds the forecast, the largest batch and the notes to a modelled case.
void add_forecast(const PlannedCase& planned, const GpuModel& gpu, CaseResult& result);

}  // namespace ampbench::forecast
