#pragma once

#include <algorithm>

#include "harness/backend/loader/open.h"
#include "harness/backend/wrapped_cpu.h"
#include "harness/core/error.h"

namespace ampbench {

// The CPU backend with as little memory as a test likes, and plans that it can spoil.
class LimitedBackend final : public WrappedCpu {
 public:
  LimitedBackend() : WrappedCpu(open_device("cpu").backend) {}
  Buffer allocate(std::size_t bytes) override {
    if (bytes > capacity - used) throw OutOfMemory("no room for {} bytes", bytes);
    used += bytes;
    most_used = std::max(most_used, used);
    const Buffer memory = cpu().allocate(bytes);
    return {memory.get(), [this, memory, bytes](std::byte*) { used -= bytes; }};
  }
  std::size_t free_bytes() override { return capacity - used; }
  std::unique_ptr<Planner> make_planner() override { return std::make_unique<Spoiler>(*this); }

  std::size_t capacity = std::size_t{1} << 32, used = 0, most_used = 0;
  std::function<void(const Op&, Plan&)> spoil = [](const Op&, Plan&) {};

 private:
  struct Spoiler final : Planner {
    explicit Spoiler(LimitedBackend& owner) : backend(owner), planner(owner.cpu().make_planner()) {}
    Plan plan(const Op& op) override {
      Plan made = planner->plan(op);
      backend.spoil(op, made);
      return made;
    }
    LimitedBackend& backend;
    std::unique_ptr<Planner> planner;
  };
};

}  // namespace ampbench
