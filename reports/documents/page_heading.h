// The top of a run's page: whose model, on which card, and the answer.
#pragma once

#include "reports/html/markup.h"
#include "reports/sections.h"

namespace ampbench {

// `runs` has the shards of `saved` merged, and `sections` all of their cases.
html::Heading results_heading(Runs saved, Runs runs, std::span<const Section> sections);

}  // namespace ampbench
