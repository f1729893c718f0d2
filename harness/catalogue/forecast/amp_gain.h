// What autocast would gain for a traced FP32 step, on the card that the trace was taken on.
#pragma once

#include "harness/core/precision.h"
#include "harness/results/modelled.h"
#include "harness/timeline/analysis.h"

namespace ampbench {

struct AmpGain {
  Precision precision = Precision::fp16;  // BF16 where the card has it.
  Estimate speedup;                       // Of the step, with its own CPU time and waits, at 90%.
  double speedup_if_fed = 1;              // Of the GPU's work alone.
  double kernel_ms = 0;                   // That the kernels would shed, after paying for the casts.
  double coverage = 0;  // The share of the kernels' time in operations that the model knows.
};

// Each operation's measured time is scaled by the model's ratio for it. Empty if the trace has no shapes, is
// already in 16 bits, comes from a card that the catalogue lacks, or has under half of its time in known
// operations.
std::optional<AmpGain> forecast_amp_gain(const timeline::Analysis& analysis);

}  // namespace ampbench
