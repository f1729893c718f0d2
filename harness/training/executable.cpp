#include "harness/training/executable.h"

#include <set>

#include "harness/backend/check/plan_check.h"
#include "harness/core/interrupt.h"
#include "harness/core/memory_limit.h"
#include "harness/core/text.h"

namespace ampbench {

namespace {

bool leads_up_to_a_layer(const Op& op) {
  return std::holds_alternative<Cast>(op) || std::holds_alternative<Transpose>(op) ||
         std::holds_alternative<CopyColumns>(op) || is_fp8_scaling(op);
}

}  // namespace

Executable::Executable(Backend& backend, const Model& model, const Tensors& kept, const EngineRules& rules)
    : backend_(backend), model_(model), planner_(backend.make_planner()) {
  for (const Op* op : model.ops()) planner_->size_reserve(*op);
  memory_ = plan_memory(model, kept);
  if (const std::size_t free = backend.free_bytes(); memory_.total_bytes > free) {
    throw OutOfMemory("it needs {} of memory and {} is free; {}",
                      human_bytes(static_cast<double>(memory_.total_bytes)),
                      human_bytes(static_cast<double>(free)),
                      backend.has_own_queue() ? "lower --batch or --size" : cpu_memory_fix());
  }
  backend.require_room(rules, memory_.total_bytes);
  planner_->rules = rules;
  planner_->rules.own_bytes = memory_.total_bytes;
  block_ = backend.allocate(memory_.total_bytes);
  memory_.bind(block_.get());
  for (const Program* program : model.programs()) {
    std::vector<Plan>& plans = plans_[program];
    for (const Segment& segment : *program) {
      throw_if_interrupted();
      for (const Op& op : segment.ops) plans.push_back(planner_->plan(op));
    }
  }
  for_each_plan([&](const Placed& placed) {
    const auto* convolution = std::get_if<Convolution>(&placed.op);
    if (convolution == nullptr) return;
    convolutions_.push_back({.layer = placed.layer,
                             .shape = signature(placed.op),
                             .direction = convolution->direction,
                             .input_size = placed.input_size,
                             .heuristic = choice_of(placed.plan),
                             .chosen = choice_of(placed.plan)});
  });
  allocate_workspace();
}

void Executable::for_each_plan(const std::function<void(const Placed&)>& visit) {
  int input_size = -1;
  for (const Program* program : model_.programs()) {
    if (std::ranges::any_of(model_.variants,
                            [&](const Variant& variant) { return program == &variant.forward; }))
      ++input_size;
    std::vector<Plan>& plans = plans_[program];
    std::size_t next = 0;
    for (const Segment& segment : *program) {
      throw_if_interrupted();
      for (const Op& op : segment.ops) visit({op, plans[next++], segment.layer, input_size});
    }
  }
}

// Operations run one at a time, so one workspace serves them all.
void Executable::allocate_workspace() {
  workspace_bytes_ = 0;
  for_each_plan([&](const Placed& placed) {
    workspace_bytes_ = std::max(workspace_bytes_, placed.plan.workspace_bytes);
  });
  workspace_.reset();
  backend_.require_room(planner_->rules, workspace_bytes_);
  workspace_ = backend_.allocate(workspace_bytes_);
}

void Executable::settle_on_heuristic() {
  if (convolutions_.empty()) return;
  workspace_.reset();
  std::map<std::string, std::size_t> choices;
  std::size_t next = 0;
  for_each_plan([&](const Placed& placed) {
    if (!std::holds_alternative<Convolution>(placed.op)) return;
    ConvolutionRecord& record = convolutions_[next++];
    if (!choices.contains(record.shape)) {
      fill_inputs(backend_, placed.op);
      choices[record.shape] = first_that_runs(backend_, *planner_, placed.op);
    }
    if (choices[record.shape] > 0)
      placed.plan = planner_->candidates(placed.op, choices[record.shape] + 1).back();
    record.chosen = record.heuristic = choice_of(placed.plan);
  });
  allocate_workspace();
}

void Executable::require_graph_support() {
  for_each_plan([](const Placed& placed) { Support{placed.plan.graph_refusal}.require(); });
}

std::vector<SearchCost> Executable::search_algorithms() {
  std::vector<SearchCost> costs(model_.variants.size());
  workspace_.reset();
  {
    AlgorithmSearch search(backend_, *planner_);
    std::size_t next = 0;
    for_each_plan([&](const Placed& placed) {
      if (std::holds_alternative<Convolution>(placed.op))
        search.improve(placed.op, placed.plan, convolutions_[next++],
                       costs.at(static_cast<std::size_t>(placed.input_size)));
    });
  }
  allocate_workspace();
  return costs;
}

std::map<std::string, std::string> Executable::layer_types() {
  std::map<std::string, std::string> types;
  std::set<std::string> settled;
  for_each_plan([&](const Placed& placed) {
    if (placed.layer.empty() || settled.contains(placed.layer) ||
        std::holds_alternative<CountStep>(placed.op))
      return;
    const Operands operands = operands_of(placed.op);
    const DType type = (operands.inputs.empty() ? operands.outputs : operands.inputs)[0].type;
    const bool tf32 = type == DType::f32 && placed.plan.tensor_cores;
    const std::string name = is_fp8(type) ? "fp8" : name_of(type);
    types[placed.layer] = tf32 ? "tf32" : name + (placed.plan.widened ? "-storage" : "");
    if (!leads_up_to_a_layer(placed.op)) settled.insert(placed.layer);
  });
  return types;
}

void Executable::run(const Program& program, PhaseClock& clock) const {
  const std::vector<Plan>& plans = plans_.at(&program);
  std::size_t next = 0;
  for (const Segment& segment : program) {
    if (!segment.layer.empty()) clock.begin_layer(segment.layer);
    for (std::size_t i = 0; i < segment.ops.size(); ++i) plans[next++].run(workspace_.get());
    if (!segment.layer.empty()) clock.end_layer();
  }
}

void Executable::check_plans() {
  std::set<std::string> checked;
  for_each_plan([&](const Placed& placed) {
    const Op& op = placed.op;
    const Plan& plan = placed.plan;
    if (plan.algorithm.empty() || !checked.insert(signature(op)).second) return;
    if (const auto mismatch = check_plan(backend_, op, plan, workspace_.get())) {
      throw Error(
          "{} gave a wrong result for {}: {}; run `ampbench selftest`, and try another library version",
          plan.algorithm, signature(op), *mismatch);
    }
  });
}

}  // namespace ampbench
