// What qualifies a run's figures. All of it is plain text that each writer must escape.
#pragma once

#include "harness/results/groups.h"

namespace ampbench {

// Measured, simulated or modelled, and on what.
std::string source_sentence(const Platform& platform);
// Such as "NVIDIA A100", "a CPU (AMD EPYC)" or "a simulated Tesla T4".
std::string device_words(const Platform& platform);
// Empty if the run had the machine to itself.
std::string other_work_sentence(const Results& run);
// For a subject's cases, with why some did not run.
std::vector<std::string> group_notes(const WorkloadGroup& group);

}  // namespace ampbench
