#include "harness/subjects/engine/op_timer.h"

#include "harness/core/error.h"

namespace ampbench {

OpTimer::OpTimer(Backend& backend, OpTiming timing)
    : backend_(backend), timing_(timing), events_(backend.make_events(2)) {
  try {
    if (timing.hold_queue) backend.with_queue_held([] {});  // Loads its kernel.
  } catch (const Unsupported&) {
    // Launches block. time() says so too, to a caller that can do without the hold.
  }
  if (timing.cold_l2) flush_.emplace(backend);
}

double OpTimer::time(const std::function<void()>& work) {
  if (flush_) flush_->queue();
  backend_.synchronize();
  const auto between_events = [&] {
    events_->record(0);
    work();
    events_->record(1);
  };
  if (timing_.hold_queue) {
    backend_.with_queue_held(between_events);
  } else {
    between_events();
  }
  backend_.synchronize();
  return events_->milliseconds(0, 1);
}

}  // namespace ampbench
