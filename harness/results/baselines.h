// Which case a case is compared with.
#pragma once

#include "harness/results/results.h"

namespace ampbench {

// A script as it is written, or else FP32 with every other axis equal. For fused attention, the second choice
// is the unfused twin, so that what fusion gains is never credited to precision.
std::vector<CaseSpec> baseline_choices(const CaseSpec& spec);
std::optional<CaseSpec> torch_default_twin(const CaseSpec& spec);

enum class Pairing { paired, unpaired };
Speedup make_speedup(const Stat& ratio, const CaseSpec& spec, const CaseSpec& baseline, Pairing pairing);

// Takes each speed-up from all the rounds that its step time has. A case that could not alternate with its
// baseline gets one that is marked unpaired.
void settle_speedups(std::vector<CaseResult>& cases);

// Fills in what needs a case's twins: each layer's speed-ups, and what the algorithm search gained.
void compare_with_twins(std::vector<CaseResult>& cases);

}  // namespace ampbench
