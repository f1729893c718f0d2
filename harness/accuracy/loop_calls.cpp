#include "harness/accuracy/loop_calls.h"

#include <algorithm>
#include <set>

namespace ampbench::accuracy {
namespace {

// Of one optimizer, since its last step.
struct GradientState {
  bool present = false, scaled = false, clipped_while_scaled = false, unscaled = false;
};

}  // namespace

std::vector<LoopMistake> mistakes_in(const std::vector<LoopCall>& calls, int steps) {
  std::set<LoopMistake> found;
  std::map<int, GradientState> gradients;
  std::set<int> scalers;
  bool loss_was_scaled = false;
  // With two, a later backward pass may be the other's alone.
  const bool has_one_optimizer =
      std::ranges::none_of(calls, [](const LoopCall& call) { return call.optimizer > 0; });
  for (const LoopCall& call : calls) {
    GradientState& state = gradients[call.optimizer];
    switch (call.what) {
      case Call::scaler_scale:
        loss_was_scaled = true;
        scalers.insert(call.scaler);
        break;
      case Call::backward:
        if (state.unscaled && loss_was_scaled && has_one_optimizer)
          found.insert(LoopMistake::unscales_too_early);
        state = {.present = true, .scaled = loss_was_scaled};
        break;
      case Call::clip:
        state.clipped_while_scaled |= state.scaled;
        break;
      case Call::scaler_unscale:
      case Call::scaler_step:
        if (state.clipped_while_scaled) found.insert(LoopMistake::clips_before_unscale);
        state.scaled = loss_was_scaled = false;
        state.unscaled = call.what == Call::scaler_unscale;
        break;
      case Call::step:
      case Call::empty_step:
        if (state.present && call.what == Call::empty_step) found.insert(LoopMistake::clears_before_step);
        if (state.scaled) found.insert(LoopMistake::steps_on_scaled);
        state = {};
        break;
      case Call::scaler_update:
        for (auto& entry : gradients) entry.second.unscaled = false;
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
