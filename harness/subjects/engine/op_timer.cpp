#include "harness/subjects/engine/op_timer.h"

#include <algorithm>

#include "harness/core/error.h"

namespace ampbench {

OpTimer::OpTimer(Backend& backend, OpTiming timing)
    : backend_(backend), timing_(timing), events_(backend.make_events(2)), planner_(backend.make_planner()) {
  try {
    if (timing.hold_queue) backend.with_queue_held([] {});  // Loads its kernel.
  } catch (const Unsupported&) {
    // Launches block. time() says so too, to a caller that can do without the hold.
  }
  if (!timing.cold_l2) return;
  // A CPU has an L2 for each core. Twice the size, since no cache evicts in strict order.
  const DeviceInfo device = backend.platform().device;
  const auto bytes = static_cast<Index>(std::max<std::uint64_t>(device.l2_bytes, 1 << 20)) * 2 *
                     (backend.has_own_queue() ? 1 : device.processors);
  const Tensor filler = Tensor::make(DType::f32, {bytes / 4});
  flushed_ = backend.allocate(filler.bytes());
  filler.storage->address = flushed_.get();
  flush_ = planner_->plan(Zero{filler});
}

double OpTimer::time(const std::function<void()>& work) {
  if (timing_.cold_l2) flush_.run(nullptr);
  backend_.synchronize();
  const auto between_events = [&] {
    events_->record(0);
    work();
    events_->record(1);
  };
  timing_.hold_queue ? backend_.with_queue_held(between_events) : between_events();
  backend_.synchronize();
  return events_->milliseconds(0, 1);
}

}  // namespace ampbench
