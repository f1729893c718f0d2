// TF32's rounding on a CPU, so that its error can be measured with no GPU.
#pragma once

#include "harness/backend/backend.h"

namespace ampbench::accuracy {

// To ten bits of fraction, with ties away from zero, as the GPU's cvt.rna.tf32 rounds.
float round_to_tf32(float value);

// The CPU backend, with the operands of each operation that may use TF32 rounded first. Sums stay in FP32,
// as on tensor cores. An RNN's state from step to step is not rounded.
std::unique_ptr<Backend> with_emulated_tf32(std::unique_ptr<Backend> cpu);

}  // namespace ampbench::accuracy
