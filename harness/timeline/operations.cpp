#include "harness/timeline/operations.h"

#include <map>
#include <set>

#include "harness/timeline/flops.h"
#include "harness/timeline/inputs.h"

namespace ampbench::timeline {
namespace {

class OperationTable {
 public:
  OperationTable(const Focus& focus, const Loop& loop) : texts_(focus.timeline.texts), loop_(loop) {}

  Operation& row_of(const HostNode& node) {
    const HostEvent& event = *node.event;
    const Phase phase = loop_.phases.at(event.start);
    // Only a matmul's other arguments matter. An optimizer's change on every step.
    const TextId values = node.role() == Role::matmul ? event.values : 0;
    const auto [row, is_new] = rows_.try_emplace({event.name, event.shapes, event.types, values, phase});
    if (is_new) {
      row->second = {.name = texts_[event.name],
                     .shapes = texts_[event.shapes],
                     .values = texts_[values],
                     .phase = phase,
                     .role = node.role(),
                     .type = first_type(texts_[event.types])};
    }
    return row->second;
  }

  std::vector<Operation> per_step(double steps) {
    std::vector<Operation> operations;
    for (auto& [key, row] : rows_) {
      if (row.ms <= 0 && row.role != Role::matmul) continue;
      for (double* figure : {&row.calls, &row.ms, &row.slow_ms, &row.tensor_core_ms, &row.own_ms})
        *figure /= steps;
      operations.push_back(std::move(row));
    }
    add_flops(operations);
    std::ranges::stable_sort(operations, std::greater(), &Operation::ms);
    return operations;
  }

 private:
  const Texts& texts_;
  const Loop& loop_;
  std::map<std::tuple<TextId, TextId, TextId, TextId, Phase>, Operation> rows_;
};

void add_operation_work(const Focus& focus, const Work& item, Operation& row, Nanos& longest) {
  const double ms = to_ms(item.time().length());
  const KernelClass kind = item.facts->kind;
  row.ms += ms;
  if (kind == KernelClass::tensor_core) row.tensor_core_ms += ms;
  if (kind == KernelClass::matmul || item.facts->narrow_loads) row.slow_ms += ms;
  const bool computes =
      item.facts->is_matmul() || kind == KernelClass::unknown || kind == KernelClass::compiled;
  if (row.role != Role::matmul || !item.is_kernel() || (!computes && kind != KernelClass::matmul_helper))
    return;
  row.own_ms += ms;
  if (!computes || item.time().length() <= longest) return;
  longest = item.time().length();
  row.kernel = focus.timeline.texts[item.event->name];
  if (item.facts->is_matmul()) row.arithmetic = focus.arithmetic_of(item);
}

}  // namespace

std::vector<Operation> operations_in(const Focus& focus, const Loop& loop, const Steps& steps) {
  OperationTable table(focus, loop);
  struct Call {
    Operation* row = nullptr;
    Nanos time = 0;
  };
  std::vector<Call> calls(focus.host.size());
  const auto call_of = [&](const HostNode& node) -> Call& {
    Call& call = calls[focus.index_of(node)];
    if (call.row == nullptr) {
      call.row = &table.row_of(node);
      ++call.row->calls;
    }
    return call;
  };
  for (const HostNode& node : focus.host) {
    if (node.outermost == nullptr || node.is_call() || node.in_compile || !steps.at(node.event->start))
      continue;
    if (node.charged->role() == Role::matmul &&
        holds_any(focus.name(node), {"::slow_conv", "::_slow_conv", "::thnn_conv"}))
      call_of(*node.charged).row->fallback = focus.name(node);
    if (node.charged != &node || (!focus.work.empty() && node.role() != Role::matmul)) continue;
    Call& call = call_of(node);
    if (!focus.work.empty()) continue;
    call.time += node.time().length();
    call.row->ms += to_ms(node.time().length());
    if (node.role() == Role::matmul) call.row->own_ms += to_ms(node.time().length());
    if (node.outermost == &node) continue;
    Call& outer = call_of(*node.parent->charged);
    outer.time -= node.time().length();
    outer.row->ms -= to_ms(node.time().length());
  }
  std::map<const Operation*, Nanos> longest;
  for (const Work& item : focus.work) {
    if (item.launch == nullptr || item.launch->charged == nullptr || !steps.at(item.launch->event->start))
      continue;
    Call& call = call_of(*item.launch->charged);
    call.time += item.time().length();
    add_operation_work(focus, item, *call.row, longest[call.row]);
  }
  for (const Call& call : calls) {
    if (call.time > 0 && (call.row->fastest_ms == 0 || to_ms(call.time) < call.row->fastest_ms))
      call.row->fastest_ms = to_ms(call.time);
  }
  return table.per_step(static_cast<double>(steps.list.size()));
}

Coverage time_scaling_for_fp8(const Focus& focus) {
  std::vector<Interval> times;
  std::optional<Nanos> start;
  const bool has_fp8 = std::ranges::any_of(focus.host, [&](const HostNode& node) {
    return node.role() == Role::matmul && focus.name(node).starts_with("aten::_scaled_mm");
  });
  if (!has_fp8) return {};
  for (const HostNode& node : focus.host) {
    const std::string& name = focus.name(node);
    if (name.starts_with("aten::_scaled_mm") && start) times.push_back({*start, node.event->start});
    if (name.starts_with("aten::_scaled_mm")) start.reset();
    if (node.outermost != &node) continue;
    if (!start && (name == "aten::abs" || name == "aten::amax")) start = node.event->start;
    // Anything heavier in between shows that the abs served something else.
    if (holds_any(name, {"norm", "conv", "softmax", "attention", "elu", "loss", "::add"})) start.reset();
  }
  return Coverage(std::move(times));
}

std::vector<Kernel> kernels_in(const Focus& focus, const Steps& steps) {
  const double share = 1 / static_cast<double>(steps.list.size());
  std::map<TextId, Kernel> rows;
  for (const Work& item : focus.work) {
    if (!item.is_kernel() || !steps.at(focus.launch_time(item))) continue;
    const auto [row, is_new] = rows.try_emplace(item.event->name);
    if (is_new) row->second = {focus.timeline.texts[item.event->name], item.facts->kind};
    row->second.calls += share;
    row->second.ms += share * to_ms(item.time().length());
  }
  std::vector<Kernel> kernels;
  kernels.reserve(rows.size());
  for (auto& row : rows) kernels.push_back(std::move(row.second));
  std::ranges::stable_sort(kernels, std::greater(), &Kernel::ms);
  return kernels;
}

// A convolution that is merely run never waits for the GPU. One that times its candidates waits for each.
Searches searches_in(const Focus& focus, const Steps& steps) {
  constexpr int kFewestTrials = 3;
  std::map<const HostNode*, int> waits;
  for (const HostNode& node : focus.host) {
    if (node.is_call() && node.role() == Role::sync && node.charged != nullptr &&
        node.charged->role() == Role::matmul && steps.at(node.event->start))
      ++waits[node.charged];
  }
  std::vector<Interval> times;
  std::set<std::pair<TextId, TextId>> shapes;
  for (const auto& [node, count] : waits) {
    if (count < kFewestTrials || !holds_any(focus.name(*node), {"conv"})) continue;
    times.push_back(node->time());
    if (node->event->shapes != 0) shapes.emplace(node->event->name, node->event->shapes);
  }
  return {Coverage(times), static_cast<int>(times.size()), static_cast<int>(shapes.size())};
}

}  // namespace ampbench::timeline
