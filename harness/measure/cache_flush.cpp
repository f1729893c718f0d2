#include "harness/measure/cache_flush.h"

#include <algorithm>

namespace ampbench {

CacheFlush::CacheFlush(Backend& backend) : planner_(backend.make_planner()) {
  // A CPU has an L2 for each core. Twice the size, since no cache evicts in strict order.
  const DeviceInfo device = backend.platform().device;
  const auto bytes = static_cast<Index>(std::max<std::uint64_t>(device.l2_bytes, 1 << 20)) * 2 *
                     (backend.has_own_queue() ? 1 : device.processors);
  const Tensor filler = Tensor::make(DType::f32, {bytes / 4});
  filler_ = backend.allocate(filler.bytes());
  filler.storage->address = filler_.get();
  overwrite_ = planner_->plan(Zero{filler});
}

}  // namespace ampbench
