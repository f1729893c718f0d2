#include "harness/subjects/engine/placed_ops.h"

#include "harness/backend/check/plan_check.h"
#include "harness/backend/transfer.h"
#include "harness/core/error.h"
#include "harness/training/algorithm_search.h"

namespace ampbench {

void PlacedOps::place(const Op& op, std::vector<Op>& fills) {
  planner_->size_reserve(op);
  const Operands operands = operands_of(op);
  for (const Tensor& tensor : operands.inputs + operands.outputs) {
    if (tensor.storage->address != nullptr) continue;
    backend_.require_room(planner_->rules, tensor.storage->bytes);
    bytes_ += tensor.storage->bytes;
    tensor.storage->address = buffers_.emplace_back(backend_.allocate(tensor.storage->bytes)).get();
    if (tensor.type == DType::u8) continue;
    // The whole storage, of which the tensor may be a view. Integers are flags and counters, which start at
    // 0.
    const Tensor whole{.storage = tensor.storage,
                       .offset = 0,
                       .type = tensor.type,
                       .shape = {static_cast<Index>(tensor.storage->bytes / size_of(tensor.type))}};
    const float bound = tensor.type == DType::i32 ? 0 : 1;
    fills.emplace_back(Uniform{
        .out = whole, .key = scramble(static_cast<unsigned>(buffers_.size())), .low = -bound, .high = bound});
  }
}

PlacedOps::PlacedOps(Backend& backend, const OpList& ops)
    : backend_(backend), planner_(backend.make_planner()) {
  planner_->rules = ops.rules;
  std::vector<Op> setup;
  for (const auto* list : {&ops.before, &ops.timed}) {
    for (const Op& op : *list) place(op, setup);
  }
  planner_->rules.own_bytes += bytes_;
  std::size_t workspace_bytes = 0;
  for (const Op& op : ops.timed) {
    Plan& plan = plans_.emplace_back(runnable_plan(backend, *planner_, op));
    if (ops.search) {
      ConvolutionRecord record;
      SearchCost search_cost;
      AlgorithmSearch(backend, *planner_).improve(op, plan, record, search_cost);
    }
    workspace_bytes = std::max(workspace_bytes, plan.workspace_bytes);
    cost_.flops += cost_of(op).flops;
    cost_.bytes += cost_of(op).bytes;
  }
  cost_.flops = ops.wanted_flops.value_or(cost_.flops);
  backend.require_room(planner_->rules, workspace_bytes);
  workspace_ = backend.allocate(workspace_bytes);
  bytes_ += workspace_bytes;
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    if (plans_[i].algorithm.empty()) continue;
    if (const auto mismatch = check_plan(backend, ops.timed[i], plans_[i], workspace_.get())) {
      throw Error("{} gave a wrong result: {}", plans_[i].algorithm, *mismatch);
    }
  }
  setup.insert(setup.end(), ops.before.begin(), ops.before.end());
  for (const Op& op : setup) run_once(backend, op);
  run();
  backend.synchronize();
}

std::string PlacedOps::algorithm() const {
  return plans_.size() == 1 ? plans_[0].algorithm + (plans_[0].tensor_cores ? ", tensor cores" : "") : "";
}

}  // namespace ampbench
