// When not to trust a forecast, and what would change it.
#pragma once

#include "harness/catalogue/forecast/step_time.h"
#include "harness/results/finding.h"

namespace ampbench::forecast {

// `measuring` is the command that would time the subject on a real card.
std::vector<Finding> warnings_about(const Card& card, const Step& step, const StepTime& time,
                                    const std::string& measuring);

// gpu, cpu or input.
std::string limit_of(const StepTime& time, const OwnTime& own);

}  // namespace ampbench::forecast
