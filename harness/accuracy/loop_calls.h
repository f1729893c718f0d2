// Judges the order of the calls that a script's loop really made.
#pragma once

#include "harness/accuracy/report.h"

namespace ampbench::accuracy {

// A backward pass is listed for each optimizer that it leaves with gradients. An empty step finds none.
enum class Call {
  scaler_scale,
  backward,
  scaler_unscale,
  clip,
  scaler_step,
  step,
  empty_step,
  scaler_update
};
inline Spellings spellings(Call /*tag*/) {
  return {"call",
          {"scaler_scale", "backward", "scaler_unscale", "clip", "scaler_step", "step", "empty_step",
           "scaler_update"}};
}

struct LoopCall {
  Call what = Call::backward;
  int optimizer = -1, scaler = -1;  // Numbered from 0, where the call has one.
};

// Of `steps` whole steps. Each mistake needs positive evidence.
std::vector<LoopMistake> mistakes_in(const std::vector<LoopCall>& calls, int steps);

}  // namespace ampbench::accuracy
