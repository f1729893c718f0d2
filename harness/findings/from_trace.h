// The causes that a trace shows.
#pragma once

#include "harness/findings/rules.h"
#include "harness/timeline/change.h"

namespace ampbench {

// Empty for a card whose compute capability the trace does not give.
std::optional<GpuModel> traced_gpu(const timeline::Analysis& analysis);

// FP16 or BF16, where the trace shows mixed precision at all.
std::optional<Precision> traced_amp(const timeline::Analysis& analysis);

// `change` leads to this trace from its FP32 twin, if there is one.
std::vector<Finding> find_causes(const timeline::Analysis& analysis,
                                 const std::optional<timeline::Change>& change,
                                 const std::optional<timeline::Ranks>& ranks = std::nullopt);

}  // namespace ampbench
