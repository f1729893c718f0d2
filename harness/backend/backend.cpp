#include "harness/backend/backend.h"

#include "harness/backend/recorder.h"
#include "harness/core/error.h"
#include "harness/core/stopwatch.h"

namespace ampbench {

void Support::require() const {
  if (!*this) throw Unsupported("{}", refusal);
}

Buffer allocate_pageable(std::size_t bytes) {
  const auto owner = std::make_shared<std::vector<std::byte>>(bytes);
  return {owner, owner->data()};
}

void Backend::require_room(const EngineRules& rules, std::size_t bytes) {
  if (rules.crowded && free_bytes() < bytes + headroom_bytes())
    throw OutOfMemory("other cases hold the memory that it needs");
}

void Planner::size_reserve(const Op& op) {
  for (const Tensor& output : operands_of(op).outputs) {
    if (output.type == DType::u8) output.storage->bytes = reserve_bytes(op);
  }
}

std::unique_ptr<Recorder> Backend::start_recording() { return std::make_unique<Recorder>(); }

std::string Backend::describe_for_cudnn() const { throw Unsupported("cuDNN describes only GPUs"); }

double Timebase::host_ms() { return host_milliseconds(); }

}  // namespace ampbench
