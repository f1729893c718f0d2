// Reads the training loop from the order of the host's operations. The scaler and clipping have no ranges.
#pragma once

#include "harness/timeline/focus.h"
#include "harness/timeline/phase_map.h"

namespace ampbench::timeline {

// How often each thing happened in the whole trace.
struct LoopCounts {
  int optimizer_steps = 0, scaler_updates = 0, skipped_steps = 0;
  int clips_before_unscale = 0, clears_before_step = 0;
  int backward_passes = 0, discarded_passes = 0;  // The second were cleared before any step used them.
  int scalers_made = 0, steps_on_scaled_gradients = 0;
  int unscales = 0, scaled_losses = 0;
  int multiplied_losses = 0;  // By anything, which may be a loss scale of the user's own.
};

struct Loop {
  PhaseMap phases;
  Coverage fetching_data, backward;
  bool has_loader = false;
  std::vector<Nanos> backward_ends, optimizer_ends, scaler_update_ends;
  LoopCounts counts;
};

// Of a copy to the GPU: a scalar or a few indices are no batch.
inline bool may_be_a_batch(const GpuEvent& copy) {
  return copy.direction == GpuEvent::Direction::to_device && (copy.bytes == 0 || copy.bytes >= 256);
}

Loop read_loop(const Focus& focus);

}  // namespace ampbench::timeline
