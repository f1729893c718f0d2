#include "harness/accuracy/loop_calls.h"

#include <algorithm>
#include <set>

namespace ampbench::accuracy {
namespace {

// Of one optimizer, since its last step.
struct GradientState {
  bool present = false, scaled = false, clipped_while_scaled = false;
};

}  // namespace

std::vector<LoopMistake> mistakes_in(const std::vector<LoopCall>& calls, int steps) {
  std::set<LoopMistake> found;
  std::map<int, GradientState> gradients;
  std::set<int> scalers;
  bool loss_was_scaled = false;
  for (const LoopCall& call : calls) {
    GradientState& state = gradients[call.optimizer];
    switch (call.what) {
      case Call::scaler_scale:
        loss_was_scaled = true;
        scalers.insert(call.scaler);
        break;
      case Call::backward:
        state = {.present = true, .scaled = loss_was_scaled};
        break;
      case Call::clip:
        state.clipped_while_scaled |= state.scaled;
        break;
      case Call::scaler_unscale:
      case Call::scaler_step:
        if (state.clipped_while_scaled) found.insert(LoopMistake::clips_before_unscale);
        state.scaled = loss_was_scaled = false;
        break;
      case Call::step:
      case Call::empty_step:
        if (state.present && call.what == Call::empty_step) found.insert(LoopMistake::clears_before_step);
        if (state.scaled) found.insert(LoopMistake::steps_on_scaled);
        state = {};
        break;
      case Call::scaler_update:
        break;
    }
  }
  // A GAN may have two, but they last.
  if (steps > 2 && std::ssize(scalers) >= steps) found.insert(LoopMistake::scaler_each_step);
  if (!scalers.empty() && std::ranges::count(calls, Call::scaler_update, &LoopCall::what) == 0)
    found.insert(LoopMistake::never_updates);
  return {found.begin(), found.end()};
}

}  // namespace ampbench::accuracy
