// The recorder of a GPU's work. cupti/ implements it, or no_cupti/ where the build found none.
#pragma once

#include <memory>

#include "harness/backend/cuda/gpu.h"
#include "harness/backend/recorder.h"

namespace ampbench::cuda {

// Records through CUPTI's activity API. Throws Unsupported where CUPTI is absent, refuses, or has another
// client. It hooks every launch, so nothing is timed in a process that has called this.
std::unique_ptr<Recorder> start_cupti(const Gpu& gpu);

}  // namespace ampbench::cuda
