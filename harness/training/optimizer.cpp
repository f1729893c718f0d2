#include "harness/training/optimizer.h"

#include "harness/core/formulas.h"

namespace ampbench {
namespace {

Tensors scratch_like(const Tensors& tensors) {
  Tensors scratch;
  for (const Tensor& tensor : tensors) scratch.push_back(tensor.like());
  return scratch;
}

}  // namespace

Optimizer::Optimizer(const OptimizerSettings& settings, OptimizerImpl form, ModelState& state,
                     const Tensor& scale, const Tensor& overflowed)
    : settings_(settings) {
  const bool sgd = settings.kind == OptimizerKind::sgd;
  std::vector<Lists> groups;
  for (const StateTensor& parameter : state.parameters()) {
    if (groups.empty() || form == OptimizerImpl::single) groups.emplace_back();
    Lists& lists = groups.back();
    lists.weights.push_back(parameter.value);
    lists.gradients.push_back(parameter.gradient);
    // Zeros give the same first step as PyTorch's copy of the gradient, and survive a skipped one.
    if (!sgd || settings.momentum > 0)
      lists.first_moments.push_back(state.zeros_like(parameter.name + ":mean", parameter.value));
    if (!sgd) lists.second_moments.push_back(state.zeros_like(parameter.name + ":square", parameter.value));
  }
  std::vector<Op>& ops = program_[0].ops;
  for (const Lists& lists : groups) {
    if (form != OptimizerImpl::fused && sgd) {
      add_sgd_passes(lists);
    } else if (form != OptimizerImpl::fused) {
      add_adam_passes(lists);
    } else if (sgd) {
      const SgdSettings values{.lr = static_cast<float>(settings.lr),
                               .momentum = static_cast<float>(settings.momentum),
                               .weight_decay = static_cast<float>(settings.weight_decay)};
      ops.emplace_back(FusedSgd{.settings = values,
                                .weights = lists.weights,
                                .gradients = lists.gradients,
                                .velocities = lists.first_moments,
                                .scale = scale,
                                .overflowed = overflowed});
    } else {
      const Tensor step = state.constant(":adam_step", DType::i32, {1}, 0);
      ops.emplace_back(CountStep{step, overflowed});
      ops.emplace_back(FusedAdam{.settings = adam(),
                                 .weights = lists.weights,
                                 .gradients = lists.gradients,
                                 .means = lists.first_moments,
                                 .squares = lists.second_moments,
                                 .step = step,
                                 .scale = scale,
                                 .overflowed = overflowed});
    }
  }
}

AdamSettings Optimizer::adam() const {
  return {.beta1 = settings_.beta1,
          .beta2 = settings_.beta2,
          .lr = static_cast<float>(settings_.lr),
          .eps = static_cast<float>(settings_.eps),
          .weight_decay = static_cast<float>(settings_.weight_decay),
          .decoupled = settings_.kind == OptimizerKind::adamw};
}

void Optimizer::set_step(int step) const {
  const AdamStep constants = adam_step(adam(), step);
  *inverse_root_correction_ = constants.inverse_root_correction;
  *negative_step_size_ = -constants.step_size;
}

void Optimizer::add_pass(PassKind kind, double scalar, const Tensors& x, const Tensors& y) {
  program_[0].ops.emplace_back(Pass{.kind = kind, .scalar = host_scalar(scalar), .x = x, .y = y});
}

// Into scratch tensors, as in PyTorch, so that the gradients stay what backward made them.
Tensors Optimizer::decayed_gradients(const Lists& lists) {
  if (settings_.weight_decay == 0 || settings_.kind == OptimizerKind::adamw) return lists.gradients;
  Tensors decayed = scratch_like(lists.weights);
  program_[0].ops.emplace_back(Pass{.kind = PassKind::sum_scaled,
                                    .scalar = host_scalar(settings_.weight_decay),
                                    .x = decayed,
                                    .y = lists.gradients,
                                    .z = lists.weights});
  return decayed;
}

void Optimizer::add_sgd_passes(const Lists& lists) {
  const Tensors& velocities = lists.first_moments;
  const Tensors gradients = decayed_gradients(lists);
  if (!velocities.empty()) {
    add_pass(PassKind::scale, settings_.momentum, velocities);
    add_pass(PassKind::add_scaled, 1, velocities, gradients);
  }
  add_pass(PassKind::add_scaled, -settings_.lr, lists.weights, velocities.empty() ? gradients : velocities);
}

void Optimizer::add_adam_passes(const Lists& lists) {
  if (settings_.weight_decay > 0 && settings_.kind == OptimizerKind::adamw) {
    add_pass(PassKind::scale, 1 - settings_.lr * settings_.weight_decay, lists.weights);
  }
  const Tensors gradients = decayed_gradients(lists);
  add_pass(PassKind::lerp, 1 - settings_.beta1, lists.first_moments, gradients);
  add_pass(PassKind::scale, settings_.beta2, lists.second_moments);
  add_pass(PassKind::add_square, 1 - settings_.beta2, lists.second_moments, gradients);
  const Tensors denominators = scratch_like(lists.weights);
  add_pass(PassKind::square_root, 0, denominators, lists.second_moments);
  program_[0].ops.emplace_back(
      Pass{.kind = PassKind::scale, .scalar = inverse_root_correction_, .x = denominators});
  add_pass(PassKind::shift, settings_.eps, denominators);
  program_[0].ops.emplace_back(Pass{.kind = PassKind::add_quotient,
                                    .scalar = negative_step_size_,
                                    .x = lists.weights,
                                    .y = lists.first_moments,
                                    .z = denominators});
}

}  // namespace ampbench
