// The parts of a training step, and the directions of an operation.
#pragma once

#include <cstddef>

#include "harness/core/names.h"

namespace ampbench {

enum class Phase { input, forward, backward, scaler, clip, optimizer, loss_read };
constexpr std::size_t kPhaseCount = 7;
constexpr std::size_t kMostPhases = 16;  // Of a step whose phases are its own; see Steppable::own_phases.
inline Spellings spellings(Phase /*tag*/) {
  return {"phase", {"input", "forward", "backward", "scaler", "clip", "optimizer", "loss_read"}};
}

// Which of a convolution's three results an operation computes.
enum class Direction { forward, backward_data, backward_weights };
inline Spellings spellings(Direction /*tag*/) {
  return {"direction", {"forward", "backward_data", "backward_weights"}};
}

}  // namespace ampbench
