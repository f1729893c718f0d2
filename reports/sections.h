// Several runs' cases, gathered so that only like stands beside like.
#pragma once

#include <span>

#include "reports/tables.h"

namespace ampbench {

using Runs = std::span<const Results>;

// One run's cases of one workload.
struct Part {
  const Results* run;
  std::string device;  // Tells the run from the others.
  WorkloadGroup group;
};

// One workload at one size, with the same variables and parameters in every part.
struct Section {
  std::vector<Part> parts;
};

// The device's name, and where two runs share one, their folders' names or a number.
std::vector<std::string> run_names(Runs runs);
std::vector<Section> sections_of(Runs runs);

// Which device has the shortest step at each batch. Empty with one device.
std::vector<std::string> device_sentences(const Section& section);

const Forecast* forecast_in(const CaseResult& result);  // Null where it has none.

Table case_table(Runs runs);
Table operation_table(Runs runs);

}  // namespace ampbench
