// The pass under a profiler, which follows a case's timing.
#pragma once

#include "harness/backend/backend.h"
#include "harness/backend/recorder.h"
#include "harness/core/phase_clock.h"

namespace ampbench {

// Steps in a row, with no sync between them, and a range for each step, phase and layer. Steps are named as
// PyTorch's profiler names them.
timeline::Timeline record_steps(Timebase& timebase, Recorder& recorder, Steppable& subject, int steps);

}  // namespace ampbench
