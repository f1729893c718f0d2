#include "harness/subjects/library/paused_call.h"

#include <utility>

namespace ampbench::library {

PausedCall::~PausedCall() {
  if (!thread_.joinable()) return;
  abandoned_ = true;
  resumed_.set_value();
  thread_.join();
}

void PausedCall::start(std::function<void()> function) {
  const std::future<void> stopped = stopped_.get_future();
  thread_ = std::thread([this, function = std::move(function)] {
    try {
      function();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    if (!paused_) stopped_.set_value();
  });
  stopped.wait();
  rethrow();
}

void PausedCall::finish() {
  resumed_.set_value();
  thread_.join();
  rethrow();
}

void PausedCall::pause() {
  const std::future<void> resumed = resumed_.get_future();
  paused_ = true;
  stopped_.set_value();
  resumed.wait();
  if (abandoned_) throw Unwinding{};
}

void PausedCall::rethrow() {
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

}  // namespace ampbench::library
