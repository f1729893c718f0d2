#include "harness/measure/yardstick.h"

#include "harness/core/error.h"
#include "harness/core/stopwatch.h"

namespace ampbench {
namespace {

constexpr std::size_t kYardstickWords = 16 << 10;
constexpr int kYardstickPasses = 16;
constexpr std::size_t kShiftedPart = 8;

}  // namespace

YardstickTimer::YardstickTimer(Backend* backend) : words_(kYardstickWords, 1), backend_(backend) {
  if (backend == nullptr) return;
  copy_bytes_ = backend->has_own_queue() ? 8 << 20 : 256 << 10;
  try {
    halves_ = backend->allocate(2 * copy_bytes_ + copy_bytes_ / kShiftedPart);
  } catch (const OutOfMemory&) {
    backend_ = nullptr;
  }
}

// Independent multiplications, so that it also slows down when another thread shares the core.
void YardstickTimer::work_on_cpu() {
  for (std::uint32_t& word : words_) word = word * 1664525 + 1013904223;
}

// On a CPU, a copy is shared among the threads that steps use, and waits for the slowest as they do. The way
// back is shifted, so that each thread reads a little of what another wrote: a host that moves them to
// distant cores makes that dear, and can slow a step by half.
void YardstickTimer::work_on_device() {
  std::byte* first = halves_.get();
  std::byte* second = first + copy_bytes_;
  backend_->copy(Copy::on_device, second, first, copy_bytes_);
  backend_->copy(Copy::on_device, first, second + copy_bytes_ / kShiftedPart, copy_bytes_);
}

Yardstick YardstickTimer::time() {
  const auto microseconds_of = [this](void (YardstickTimer::*work)()) {
    (this->*work)();  // Brings its memory back into the cache.
    if (backend_ != nullptr) backend_->synchronize();
    const Stopwatch watch;
    for (int pass = 0; pass < kYardstickPasses; ++pass) (this->*work)();
    if (backend_ != nullptr) backend_->synchronize();
    return 1000 * watch.milliseconds();
  };
  Yardstick reading;
  if (backend_ != nullptr) reading.device_us = microseconds_of(&YardstickTimer::work_on_device);
  reading.cpu_us = microseconds_of(&YardstickTimer::work_on_cpu);
  return reading;
}

Yardstick typical_of(const std::vector<Yardstick>& readings) {
  Yardstick typical;
  for (const auto part : {&Yardstick::cpu_us, &Yardstick::device_us}) {
    std::vector<double> times;
    for (const Yardstick& reading : readings) {
      if (reading.*part) times.push_back(*(reading.*part));
    }
    if (!times.empty()) typical.*part = typical_of(times);
  }
  return typical;
}

}  // namespace ampbench
