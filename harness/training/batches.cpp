#include "harness/training/batches.h"

#include <numbers>

#include "harness/backend/transfer.h"

namespace ampbench {
namespace {

constexpr std::size_t kFewestBatches = 4;

// Random tokens would teach a model nothing, so each sample walks one fixed cycle from a random start.
Values cycling_tokens(const Variant& variant, unsigned key, Index ahead) {
  constexpr Index kCycle = 32;
  const Index steps = variant.input.shape[1];
  Values tokens;
  for (Index i = 0; i < variant.input.elements(); ++i) {
    const Index place = (random_bits(key, static_cast<unsigned>(i / steps)) + i % steps + ahead) % kCycle;
    tokens.push_back(static_cast<double>(place * std::max<Index>(1, variant.vocab / kCycle) % variant.vocab));
  }
  return tokens;
}

Values random_labels(const layers::Loss& loss, unsigned key, Index lowest) {
  Values labels;
  for (unsigned i = 0; i < loss.target.elements(); ++i) {
    labels.push_back(static_cast<double>(lowest + random_bits(key, i) % (loss.classes - lowest)));
  }
  return labels;
}

void generate_batch(Backend& backend, LossKind kind, const Variant& variant, unsigned key) {
  constexpr float kUnitVariance = std::numbers::sqrt3_v<float>;
  if (variant.vocab > 0) {
    upload(backend, variant.input, cycling_tokens(variant, key, 0));
  } else {
    run_once(backend,
             Uniform{.out = variant.input, .key = key, .low = -kUnitVariance, .high = kUnitVariance});
  }
  const layers::Loss& loss = variant.loss;
  const bool predicts_next = kind == LossKind::cross_entropy && variant.vocab > 0 &&
                             loss.classes >= variant.vocab &&
                             loss.target.elements() == variant.input.elements();
  if (predicts_next) return upload(backend, loss.target, cycling_tokens(variant, key, 1));
  if (kind != LossKind::mse)
    return upload(backend, loss.target,
                  random_labels(loss, scramble(key + 1), kind == LossKind::ctc ? 1 : 0));
  // Off centre, so that even a few small steps lower the loss by far more than rounding moves it.
  run_once(backend, Uniform{.out = loss.target, .key = scramble(key + 1), .low = 0, .high = 2});
}

}  // namespace

Batches::Batches(Backend& backend, const Model& model, unsigned seed) : backend_(backend), model_(model) {
  while (batches_.size() < kFewestBatches) {
    for (const Variant& variant : model.variants) {
      generate_batch(backend, model.loss_kind, variant,
                     random_bits(~seed, static_cast<unsigned>(batches_.size())));
      batches_.push_back({keep_copy(variant.input), keep_copy(variant.loss.target)});
    }
  }
}

Buffer Batches::keep_copy(const Tensor& tensor) {
  if (model_.settings.data == DataSource::device) {
    Buffer copy = backend_.allocate(tensor.bytes());
    backend_.copy(Copy::on_device, copy.get(), tensor.data(), tensor.bytes());
    return copy;
  }
  Buffer copy = model_.settings.data == DataSource::pinned ? backend_.allocate_pinned(tensor.bytes())
                                                           : allocate_pageable(tensor.bytes());
  backend_.read(copy.get(), tensor.data(), tensor.bytes());
  return copy;
}

void Batches::advance() {
  const Batch& batch = batches_[next_];
  variant_ = next_ % model_.variants.size();
  next_ = (next_ + 1) % batches_.size();
  const Variant& variant = model_.variants[variant_];
  copy_into(variant.input, batch.input);
  if (model_.settings.mode == Mode::train) copy_into(variant.loss.target, batch.target);
}

void Batches::load_first() {
  rewind();
  advance();
  copy_into(model_.variants[0].loss.target, batches_[0].target);
}

void Batches::copy_into(const Tensor& tensor, const Buffer& from) {
  const Copy kind = model_.settings.data == DataSource::device ? Copy::on_device : Copy::to_device;
  backend_.copy(kind, tensor.data(), from.get(), tensor.bytes());
}

}  // namespace ampbench
