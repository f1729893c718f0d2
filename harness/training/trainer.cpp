#include "harness/training/trainer.h"

#include <numeric>

#include "harness/backend/transfer.h"

namespace ampbench {

Trainer::Trainer(Backend& backend, Model model, const Tensors& kept, const EngineRules& rules)
    : backend_(backend), model_(std::move(model)), executable_(backend, model_, kept, rules) {}

void Trainer::initialise(unsigned seed) {
  for (const StateTensor& state : model_.state.all()) {
    run_once(
        backend_,
        Uniform{.out = state.value, .key = key_for(state.name, seed), .low = state.low, .high = state.high});
  }
  batches_.emplace(backend_, model_, seed);
  optimizer_steps_ = 0;
}

void Trainer::step(PhaseClock& clock) {
  clock.time(Phase::input, [&] { batches_->advance(); });
  step_on_same_batch(clock);
}

void Trainer::step_on_same_batch(PhaseClock& clock) {
  const Variant& variant = model_.variants[batches_->variant()];
  if (graphs_.empty()) {
    compute(variant, clock);
  } else {
    graphs_[batches_->variant()]();
  }
  if (model_.settings.read_loss == Switch::off) return;
  clock.time(Phase::loss_read,
             [&] { clock.wait([&] { download_element(backend_, variant.loss.value->tensor); }); });
}

void Trainer::compute(const Variant& variant, PhaseClock& clock) {
  run_phase(Phase::forward, variant.forward, clock);
  if (model_.settings.mode == Mode::infer) return;
  run_phase(Phase::backward, variant.backward, clock);
  update_weights(clock);
}

void Trainer::update_weights(PhaseClock& clock) {
  // `accuracy` makes these two mistakes on purpose, to show what they do.
  const bool clips_too_early = model_.settings.loop == LoopOrder::clip_before_unscale;
  run_phase(Phase::optimizer, model_.early_clear, clock);
  if (clips_too_early) run_phase(Phase::clip, model_.clip, clock);

  // Before clipping: a limit applied to scaled gradients is 65,536 times too tight.
  run_phase(Phase::scaler, model_.scaler.unscale, clock);
  if (!clips_too_early) run_phase(Phase::clip, model_.clip, clock);
  // A fused optimizer reads the flag on the device, and so never makes the host wait.
  const bool host_decides = model_.scaler.scale && model_.settings.optimizer_impl != OptimizerImpl::fused;
  if (!host_decides || !read_overflow_flag(clock)) {
    model_.optimizer.set_step(++optimizer_steps_);
    run_phase(Phase::optimizer, model_.optimizer.program(), clock);
  }
  run_phase(Phase::scaler, model_.scaler.update, clock);
}

void Trainer::run_phase(Phase phase, const Program& program, PhaseClock& clock) const {
  if (!program.empty()) clock.time(phase, [&] { executable_.run(program, clock); });
}

bool Trainer::read_overflow_flag(PhaseClock& clock) {
  int overflowed = 0;
  clock.time(Phase::scaler, [&] {
    clock.wait([&] { backend_.read(&overflowed, model_.scaler.overflowed.data(), sizeof overflowed); });
  });
  return overflowed != 0;
}

void Trainer::capture_graphs() {
  executable_.require_graph_support();
  graphs_.clear();
  PhaseClock untimed;
  for (const Variant& variant : model_.variants) {
    // A library may allocate when it first meets a shape, which a capture forbids.
    executable_.run(variant.forward, untimed);
    executable_.run(variant.backward, untimed);
    backend_.synchronize();
    graphs_.push_back(backend_.capture([&] { compute(variant, untimed); }));
  }
}

double Trainer::first_batch_loss() {
  PhaseClock untimed;
  const Variant& variant = model_.variants[0];
  batches_->load_first();
  *model_.state.dropout_active = 0;
  executable_.run(variant.forward, untimed);
  *model_.state.dropout_active = 1;
  executable_.run(variant.untimed_loss, untimed);
  const Values terms = download(backend_, variant.loss.terms);
  return variant.loss.weight * std::accumulate(terms.begin(), terms.end(), 0.0);
}

double Trainer::current_loss() {
  PhaseClock untimed;
  const Variant& variant = model_.variants[batches_->variant()];
  executable_.run(variant.untimed_loss, untimed);
  return download_element(backend_, variant.loss.value->tensor);
}

void Trainer::snapshot() {
  if (model_.settings.mode == Mode::infer) return;  // Nothing changes.
  const std::size_t bytes = executable_.state_bytes();
  if (!saved_.state) {
    // The snapshot is the harness's own need, so it must not be what makes a case run out of memory.
    saved_.on_device = !backend_.has_own_queue() || backend_.free_bytes() / 2 > bytes;
    saved_.state = saved_.on_device ? backend_.allocate(bytes) : allocate_pageable(bytes);
  }
  if (saved_.on_device) {
    backend_.copy(Copy::on_device, saved_.state.get(), executable_.state(), bytes);
  } else {
    backend_.read(saved_.state.get(), executable_.state(), bytes);
  }
  saved_.optimizer_steps = optimizer_steps_;
}

void Trainer::restore() {
  batches_->rewind();
  if (!saved_.state) return;
  backend_.copy(saved_.on_device ? Copy::on_device : Copy::to_device, executable_.state(), saved_.state.get(),
                executable_.state_bytes());
  optimizer_steps_ = saved_.optimizer_steps;
}

int Trainer::skipped_steps() {
  const Tensor& count = model_.scaler.skipped_steps;
  return count ? static_cast<int>(download_element(backend_, count)) : 0;
}

}  // namespace ampbench
