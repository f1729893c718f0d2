// A trace's step, in the precision that it had or in another. A trace does not say which tensor feeds which
// operation, so autocast's casts and types are estimated from the operations' names.
#pragma once

#include "harness/catalogue/catalogue.h"
#include "harness/catalogue/steps/work.h"
#include "harness/results/case_spec.h"
#include "harness/timeline/analysis.h"

namespace ampbench::forecast {

// Throws InputError if the trace has no shapes.
Step traced_step(const timeline::Analysis& analysis, Precision precision, Layout layout);

// What one of the trace's operations becomes. It is empty for a cast that the precision does without.
std::vector<Work> traced_work(const timeline::Analysis& analysis, const timeline::Operation& operation,
                              Precision precision, Layout layout);
// What autocast would add to a trace that ran without it.
std::vector<Work> added_by_autocast(const timeline::Analysis& analysis, Precision precision);

Layout traced_layout(const timeline::Analysis& analysis);
bool has_convolutions(const timeline::Analysis& analysis);

}  // namespace ampbench::forecast
