#include "harness/training/memory_plan.h"

#include <algorithm>
#include <unordered_map>

#include "harness/training/occupancy.h"

namespace ampbench {
namespace {

struct Lifetime {
  std::shared_ptr<Storage> storage;
  std::size_t first = 0, last = 0;  // Positions in the list of operations.

  [[nodiscard]] std::size_t bytes() const { return aligned(storage->bytes); }
};

std::vector<Lifetime> lifetimes_of(const Model& model, const Tensors& kept) {
  std::vector<Lifetime> lifetimes;
  std::unordered_map<const Storage*, std::size_t> index;
  const auto touch = [&](const Tensor& tensor, std::size_t time) {
    const auto [place, is_new] = index.emplace(tensor.storage.get(), lifetimes.size());
    if (is_new) lifetimes.push_back({tensor.storage, time});
    lifetimes[place->second].last = time;
  };
  Tensors lasting = kept;
  for (const Variant& variant : model.variants) {
    lasting.insert(lasting.end(),
                   {variant.input, variant.loss.target, variant.loss.terms, variant.loss.value->tensor});
  }
  for (const Tensor& tensor : lasting) touch(tensor, 0);
  std::size_t time = 0;
  for (const Op* op : model.ops()) {
    const Operands operands = operands_of(*op);
    for (const Tensor& tensor : operands.inputs + operands.outputs) touch(tensor, time);
    ++time;
  }
  // As in PyTorch, a gradient lives from its backward until the step ends.
  if (model.settings.mode == Mode::train) lasting = lasting + model.state.gradients();
  for (const Tensor& tensor : lasting) touch(tensor, time);
  for (const StateTensor& state : model.state.all()) {
    if (index.contains(state.value.storage.get()))
      lifetimes[index[state.value.storage.get()]].storage = nullptr;
  }
  std::erase_if(lifetimes, [](const Lifetime& lifetime) { return !lifetime.storage; });
  return lifetimes;
}

}  // namespace

void MemoryPlan::bind(std::byte* block) const {
  for (const auto& [storage, offset] : offsets) storage->address = block + offset;
}

MemoryPlan plan_memory(const Model& model, const Tensors& kept) {
  MemoryPlan plan;
  for (const StateTensor& state : model.state.all()) {
    plan.offsets.emplace_back(state.value.storage, plan.state_bytes);
    plan.state_bytes += aligned(state.value.bytes());
  }
  plan.total_bytes = plan.state_bytes;
  // Largest first leaves the fewest holes.
  std::vector<Lifetime> lifetimes = lifetimes_of(model, kept);
  std::ranges::stable_sort(lifetimes, std::greater(), &Lifetime::bytes);
  std::size_t times = 1;
  for (const Lifetime& lifetime : lifetimes) times = std::max(times, lifetime.last + 1);
  Occupancy occupancy(times);
  for (const Lifetime& lifetime : lifetimes) {
    const std::size_t offset =
        plan.state_bytes + occupancy.take_lowest(lifetime.bytes(), lifetime.first, lifetime.last);
    plan.offsets.emplace_back(lifetime.storage, offset);
    plan.total_bytes = std::max(plan.total_bytes, offset + lifetime.bytes());
  }
  return plan;
}

}  // namespace ampbench
