#include "harness/timeline/change.h"

#include <fmt/format.h>

#include <cmath>

namespace ampbench::timeline {
namespace {

// All but the rest.
std::map<ChangePart, double> parts_of(const Analysis& analysis) {
  const StepProfile& profile = analysis.profile;
  const auto usage = [&](Phase phase) {
    return profile.phases.contains(phase) ? profile.phases.at(phase) : Usage{};
  };
  const double after_scaler = usage(Phase::scaler).idle_after_sync_ms;
  const double idle_for_input = profile.of(IdleCause::input);
  return {{ChangePart::matmul, profile.all_matmul()},
          {ChangePart::casts, profile.of(KernelClass::cast) + profile.of(KernelClass::quantize)},
          {ChangePart::scaler, profile.of(KernelClass::scaler) + after_scaler},
          {ChangePart::layout, profile.of(KernelClass::layout)},
          {ChangePart::idle, profile.step.idle_ms - idle_for_input - after_scaler},
          {ChangePart::input, analysis.gpu ? idle_for_input : usage(Phase::input).host_ms}};
}

std::vector<OperationChange> matched_operations(const Analysis& before, const Analysis& after) {
  const bool by_shape = before.has_shapes && after.has_shapes;
  std::map<std::tuple<std::string, std::string, Phase>, OperationChange> rows;
  const auto row_of = [&](const Operation& operation) -> OperationChange& {
    const std::string shapes = by_shape ? operation.shapes : "";
    const OperationChange blank{.name = operation.name,
                                .shapes = shapes,
                                .phase = operation.phase,
                                .is_cast = operation.role == Role::cast};
    return rows.try_emplace({operation.name, shapes, operation.phase}, blank).first->second;
  };
  // Operations come longest first.
  for (const Operation& operation : before.operations) {
    OperationChange& row = row_of(operation);
    if (row.before.name.empty()) row.before = operation;
    row.before_calls += operation.calls;
    row.before_ms += operation.ms;
  }
  for (const Operation& operation : after.operations) {
    OperationChange& row = row_of(operation);
    if (row.after.name.empty()) row.after = operation;
    row.after_calls += operation.calls;
    row.after_ms += operation.ms;
  }
  std::vector<OperationChange> changes;
  changes.reserve(rows.size());
  for (auto& row : rows) changes.push_back(std::move(row.second));
  std::ranges::stable_sort(changes, std::greater(),
                           [](const OperationChange& row) { return std::abs(row.after_ms - row.before_ms); });
  return changes;
}

double matmul_calls(const Analysis& analysis) {
  double calls = 0;
  for (const Operation& operation : analysis.operations)
    calls += operation.role == Role::matmul ? operation.calls : 0;
  return calls;
}

double matmul_kernels(const Analysis& analysis) {
  double calls = 0;
  for (const Kernel& kernel : analysis.kernels) {
    if (kernel.kind == KernelClass::matmul || kernel.kind == KernelClass::tensor_core) calls += kernel.calls;
  }
  return calls;
}

}  // namespace

std::string why_not_comparable(const Analysis& before, const Analysis& after) {
  if (!(before.profile.step_ms > 0 && after.profile.step_ms > 0)) return "one of them is empty";
  for (const Analysis* side : {&before, &after}) {
    const char* which = side == &before ? "first" : "second";
    if (side->steps.empty() && before.steps.empty() != after.steps.empty())
      return fmt::format("no steps were found in the {}", which);
    const bool never_settles = side->clues.compiling_steps > side->steps_of_kind(StepKind::compilation) ||
                               (side->clues.allocating_steps < 2 &&
                                side->profile.of(IdleCause::start_up) > 0.2 * side->profile.step_ms);
    if (never_settles) return fmt::format("the {} has no steady step", which);
  }
  // Precision changes the kernels, and fused attention the operations, but neither by this much.
  const bool by_operation = matmul_calls(before) > 0 && matmul_calls(after) > 0;
  const double first = by_operation ? matmul_calls(before) : matmul_kernels(before);
  const double second = by_operation ? matmul_calls(after) : matmul_kernels(after);
  if (std::min(first, second) > 0 &&
      std::max(first, second) > (by_operation ? 1.9 : 3) * std::min(first, second)) {
    return fmt::format(
        "{} of the first has {:.0f} matmuls and convolutions, and of the second {:.0f}, so they are not the "
        "same work",
        before.steps.empty() ? "the whole" : "a step", first, second);
  }
  return "";
}

Change change_between(const Analysis& before, const Analysis& after) {
  Change change{after.profile.step_ms - before.profile.step_ms, parts_of(after),
                matched_operations(before, after)};
  double rest = change.ms;
  for (const auto& [part, ms] : parts_of(before)) {
    change.parts[part] -= ms;
    rest -= change.parts[part];
  }
  change.parts[ChangePart::rest] = rest;
  return change;
}

}  // namespace ampbench::timeline
