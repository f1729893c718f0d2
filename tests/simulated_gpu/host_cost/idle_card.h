// A described card that runs nothing. The real cuDNN plans its convolutions, and its memory is only counted,
// so all the time that passes is the host's.
#pragma once

#include "harness/backend/cuda/cudnn/convolution_engines.h"

namespace ampbench::simulated {

class IdleCard final : public Backend {
 public:
  IdleCard(cuda::CudnnTarget target, std::size_t memory_bytes)
      : target_(std::move(target)), free_(memory_bytes) {}

  [[nodiscard]] Platform platform() const override { return {}; }
  [[nodiscard]] Support supports(Precision /*precision*/) const override { return {}; }
  [[nodiscard]] Support supports_graphs() const override { return {}; }
  std::size_t free_bytes() override { return free_; }
  Buffer allocate(std::size_t bytes) override;
  Buffer allocate_pinned(std::size_t bytes) override { return allocate_pageable(bytes); }
  void copy(Copy /*kind*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void read(void* /*host*/, const void* /*device*/, std::size_t /*bytes*/) override {}
  void synchronize() override {}
  std::unique_ptr<EventSet> make_events(std::size_t count) override;
  std::unique_ptr<Planner> make_planner() override;
  std::function<void()> capture(const std::function<void()>& work) override { return work; }

 private:
  cuda::CudnnTarget target_;
  std::size_t free_;
  std::size_t room_ = free_;
  std::shared_ptr<cuda::CompiledEngines> compiled_ = std::make_shared<cuda::CompiledEngines>();
};

}  // namespace ampbench::simulated
