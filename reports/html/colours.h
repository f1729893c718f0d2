// The classes that report.css colours. Each is one of our own words, and never a user's text.
#pragma once

#include "harness/results/case_spec.h"
#include "harness/timeline/profile.h"

namespace ampbench::html {

// Its precision's. A program's own code has no precision, and so a colour of its own.
std::string case_colour(const CaseSpec& spec);
std::string arithmetic_colour(timeline::Arithmetic type);
// A phase that a program named gets its colour by `place` among the program's phases.
std::string phase_colour(SubjectKind subject, const std::string& name, std::size_t place);

}  // namespace ampbench::html
