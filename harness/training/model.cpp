#include "harness/training/model.h"

#include "harness/training/layers/layer_list.h"

namespace ampbench {
namespace {

Variant build_variant(const Workload& workload, Model& model) {
  Network net(model.settings, model.state);
  Variant variant;
  Shape shape = workload.input;
  shape.insert(shape.begin(), workload.batch);
  Value input;
  try {
    input = net.input(shape);
  } catch (const InputError& error) {
    workload.root.fail("input", error.what());
  }
  const Value output = layers::apply_workload(net, workload, input);
  variant.input = input->tensor;
  variant.vocab = net.vocab();
  variant.output = output->tensor;
  variant.layers = net.layers();
  if (!net.training()) variant.forward = net.take_forward();
  try {
    variant.loss = layers::apply_loss(net, workload.loss, output, model.scaler.scale);
  } catch (const InputError& error) {
    workload.root.fail("loss", fmt::format("the {} loss: {}", name_of(workload.loss), error.what()));
  }
  Program& with_loss = net.training() ? variant.forward : variant.untimed_loss;
  with_loss = net.take_forward();
  variant.backward = net.take_backward(variant.loss.value);
  return variant;
}

void add_updates(Model& model, const Workload& workload, const ScalerSettings& scaler_settings) {
  LossScaler& scaler = model.scaler;
  const Tensors gradients = model.state.gradients();
  // A fused optimizer divides by the scale itself, unless clipping needs true gradients before it runs.
  const bool optimizer_unscales = model.settings.optimizer_impl == OptimizerImpl::fused && workload.clip == 0;
  if (scaler.scale) {
    scaler.overflowed = model.state.constant(":overflowed", DType::i32, {1}, 0);
    scaler.skipped_steps = model.state.constant(":skipped_steps", DType::i32, {1}, 0);
    const Tensor clean_steps = model.state.constant(":clean_steps", DType::i32, {1}, 0);
    scaler.unscale = {
        {"", {Unscale{gradients, optimizer_unscales ? Tensor{} : scaler.scale, scaler.overflowed}}}};
    scaler.update = {{"",
                      {UpdateScale{.settings = scaler_settings,
                                   .scale = scaler.scale,
                                   .clean_steps = clean_steps,
                                   .overflowed = scaler.overflowed,
                                   .skipped_steps = scaler.skipped_steps}}}};
  }
  if (workload.clip > 0) {
    model.clip = {
        {"", {ClipNorm{gradients, static_cast<float>(workload.clip), Tensor::make(DType::f32, {1})}}}};
  }
  if (model.settings.loop == LoopOrder::zero_before_step) {
    model.early_clear.emplace_back();
    for (const Tensor& gradient : gradients) model.early_clear[0].ops.emplace_back(Zero{gradient});
  }
  model.optimizer = Optimizer(workload.optimizer.as(model.settings.optimizer), model.settings.optimizer_impl,
                              model.state, optimizer_unscales ? scaler.scale : Tensor{}, scaler.overflowed);
}

}  // namespace

std::vector<const Program*> Model::programs() const {
  std::vector<const Program*> all;
  for (const Variant& variant : variants)
    all.insert(all.end(), {&variant.forward, &variant.untimed_loss, &variant.backward});
  all.insert(all.end(), {&early_clear, &scaler.unscale, &clip, &optimizer.program(), &scaler.update});
  return all;
}

std::vector<const Op*> Model::ops() const {
  std::vector<const Op*> all;
  for (const Program* program : programs()) {
    for (const Segment& segment : *program) {
      for (const Op& op : segment.ops) all.push_back(&op);
    }
  }
  return all;
}

void Model::require_work_in_fp8() const {
  if (settings.precision == Precision::fp8 &&
      std::ranges::none_of(ops(), [](const Op* op) { return is_fp8_scaling(*op); }))
    throw Unsupported("{}", kNothingInFp8);
}

Model build_model(const std::vector<Workload>& sizes, const StepSettings& settings,
                  const ScalerSettings& scaler) {
  const Workload& workload = sizes.at(0);
  Model model{settings, workload.loss};
  const bool training = settings.mode == Mode::train;
  if (training && settings.precision == Precision::fp16) {
    model.scaler.scale = model.state.constant(":loss_scale", DType::f32, {1}, scaler.initial);
  }
  for (const Workload& size : sizes) model.variants.push_back(build_variant(size, model));
  if (model.state.parameter_count() == 0) {
    workload.root.fail("layer", "the model has no parameters; add a layer with weights, such as linear");
  }
  if (training) add_updates(model, workload, scaler);
  return model;
}

}  // namespace ampbench
