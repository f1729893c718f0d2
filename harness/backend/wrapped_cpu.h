// A base for backends that emulate something on the CPU, in `accuracy` and in tests.
#pragma once

#include "harness/backend/backend.h"

namespace ampbench {

// Passes every call on to the CPU backend, for a subclass that changes a few.
class WrappedCpu : public Backend {
 public:
  explicit WrappedCpu(std::unique_ptr<Backend> cpu) : cpu_(std::move(cpu)) {}

  [[nodiscard]] Platform platform() const override { return cpu_->platform(); }
  [[nodiscard]] Support supports(Precision precision) const override { return cpu_->supports(precision); }
  [[nodiscard]] Support supports_graphs() const override { return cpu_->supports_graphs(); }
  [[nodiscard]] bool has_own_queue() const override { return false; }
  std::size_t free_bytes() override { return cpu_->free_bytes(); }
  Buffer allocate(std::size_t bytes) override { return cpu_->allocate(bytes); }
  Buffer allocate_pinned(std::size_t bytes) override { return cpu_->allocate_pinned(bytes); }
  void copy(Copy kind, void* to, const void* from, std::size_t bytes) override {
    cpu_->copy(kind, to, from, bytes);
  }
  void read(void* host, const void* device, std::size_t bytes) override { cpu_->read(host, device, bytes); }
  void synchronize() override { cpu_->synchronize(); }
  std::unique_ptr<EventSet> make_events(std::size_t count) override { return cpu_->make_events(count); }
  std::unique_ptr<Planner> make_planner() override { return cpu_->make_planner(); }
  std::function<void()> capture(const std::function<void()>& work) override { return cpu_->capture(work); }

 protected:
  [[nodiscard]] Backend& cpu() const { return *cpu_; }

 private:
  std::unique_ptr<Backend> cpu_;
};

}  // namespace ampbench
