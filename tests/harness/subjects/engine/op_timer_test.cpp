#include "harness/subjects/engine/op_timer.h"

#include <gtest/gtest.h>

#include "harness/backend/loader/open.h"
#include "harness/backend/wrapped_cpu.h"
#include "harness/core/error.h"

namespace ampbench {
namespace {

// As under CUDA_LAUNCH_BLOCKING=1.
class UnholdableBackend final : public WrappedCpu {
 public:
  UnholdableBackend() : WrappedCpu(open_device("cpu").backend) {}
  void with_queue_held(const std::function<void()>& /*work*/) override {
    throw Unsupported("launches block");
  }
};

TEST(OpTimer, RefusesAHoldOnlyWhereItsCallerCanFallBack) {
  UnholdableBackend backend;
  OpTimer timer(backend, {.hold_queue = true});
  EXPECT_THROW(timer.time([] {}), Unsupported);
}

}  // namespace
}  // namespace ampbench
