#include "harness/backend/cpu/staging.h"

#include "harness/backend/cpu/loops.h"

namespace ampbench::cpu {

Staging::Slot Staging::scratch(std::size_t bytes) {
  const Slot slot{nullptr, bytes_};
  bytes_ += aligned(bytes);
  return slot;
}

Staging::Slot Staging::stage(const Tensor& tensor, Copies& copies) {
  if (!tensor || tensor.type == kept_ || (size_of(tensor.type) != 2 && !is_fp8(tensor.type)))
    return {tensor.data(), std::nullopt};
  return copies.emplace_back(tensor, floats(tensor.elements())).second;
}

Plan Staging::plan(std::function<void(std::byte*)> work, std::string algorithm) const {
  const auto run = [inputs = inputs_, outputs = outputs_, work = std::move(work)](std::byte* workspace) {
    Span wide;
    for (const auto& [tensor, slot] : inputs) {
      wide.data = slot.in<std::byte>(workspace);
      convert(tensor.elements(), tensor, wide);
    }
    work(workspace);
    for (const auto& [tensor, slot] : outputs) {
      wide.data = slot.in<std::byte>(workspace);
      convert(tensor.elements(), wide, tensor);
    }
  };
  return {
      .run = run, .workspace_bytes = bytes_, .algorithm = std::move(algorithm), .widened = !inputs_.empty()};
}

}  // namespace ampbench::cpu
