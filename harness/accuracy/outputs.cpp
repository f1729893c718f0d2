#include "harness/accuracy/outputs.h"

#include "harness/accuracy/cure.h"
#include "harness/accuracy/distances.h"

namespace ampbench::accuracy {
namespace {

bool multiplies(const LayerRecord& layer) {
  return layer.kind == "linear" || layer.kind.starts_with("conv") || layer.kind == "patches" ||
         layer.kind == "attention" || layer.kind == "gru" || layer.kind == "lstm";
}

}  // namespace

OutputCheck::OutputCheck(Backend& backend, const Subject& subject, OutputSink sink)
    : backend_(backend), subject_(subject), sink_(std::move(sink)) {
  fp32_ = measure(Precision::fp32, {});
}

PrecisionOutputs OutputCheck::measure(Precision precision, const std::vector<std::string>& also_kept) {
  StepSettings settings = subject_.settings(precision, Mode::infer);
  settings.keep_fp32.insert(settings.keep_fp32.end(), also_kept.begin(), also_kept.end());
  const auto trainer = place(backend_, subject_, settings);
  if (also_kept.empty()) trainer->model().require_work_in_fp8();
  const Variant& variant = trainer->model().variants[0];
  const bool is_reference = precision == Precision::fp32;
  PrecisionOutputs outputs{
      .precision = precision,
      .emulated = !is_reference && !(backend_.has_own_queue() && backend_.supports(precision).native)};
  // At once, since the next layer may take over its memory.
  LayerVisitor visitor(variant, nullptr, [&](const LayerRecord& layer) {
    const Floats values = read_floats(backend_, layer.output->tensor);
    if (is_reference) wanted_layers_[layer.name] = values;
    // A layer that does nothing in FP32 may still cast, if it is kept.
    if (!wanted_layers_.contains(layer.name)) return;
    const Distance found = distance(values, wanted_layers_.at(layer.name));
    outputs.layers.push_back({.name = layer.name,
                              .kind = layer.kind,
                              .type = layer.output->tensor.type,
                              .max_abs_error = found.max_abs,
                              .relative_error = found.relative,
                              .largest = found.largest,
                              .largest_in_fp32 = found.largest_wanted,
                              .non_finite = found.non_finite,
                              .multiplies = multiplies(layer)});
  });
  trainer->executable().run(variant.forward, visitor);
  const Floats output = read_floats(backend_, variant.output);
  if (is_reference) {
    wanted_output_ = output;
    classes_ = variant.output.layout == Layout::channels_last ? 0 : variant.loss.classes;
  }
  outputs.error = judge(output, outputs.layers);
  if (also_kept.empty()) deliver(precision, variant.output, output);
  return outputs;
}

void OutputCheck::deliver(Precision precision, const Tensor& output, const Floats& stored) const {
  if (!sink_) return;
  if (output.layout == Layout::contiguous) return sink_(precision, output.shape, stored);
  Floats ordered(stored.size());
  for (Index i = 0; i < std::ssize(ordered); ++i) ordered[i] = stored[output.position(i)];
  sink_(precision, output.shape, ordered);
}

OutputError OutputCheck::judge(const Floats& output, const std::vector<LayerError>& layers) const {
  const Distance found = distance(output, wanted_output_);
  OutputError error{found.max_abs, found.relative};
  const auto overflowed =
      std::ranges::find_if(layers, [](const LayerError& layer) { return layer.non_finite > 0; });
  if (overflowed != layers.end()) error.first_overflow = overflowed->name;
  if (classes_ > 1) {
    const LogitDistance logits = logit_distance(output, wanted_output_, classes_);
    error.top1_agreement = logits.top1_agreement;
    error.kl_divergence = logits.kl_divergence;
  }
  error.safe = is_safe(error, classes_ > 1);
  return error;
}

PrecisionOutputs OutputCheck::check(Precision precision) {
  if (precision == Precision::fp32) return fp32_;
  try {
    PrecisionOutputs outputs = measure(precision, {});
    if (!outputs.error.safe && fp32_.error.safe)
      outputs.cure = find_cure(outputs, subject_.keep_fp32, [&](const std::vector<std::string>& kept) {
        return measure(precision, kept);
      });
    return outputs;
  } catch (const Unsupported& refusal) {
    return {.precision = precision, .status = Status::unsupported, .reason = refusal.what()};
  }
}

}  // namespace ampbench::accuracy
