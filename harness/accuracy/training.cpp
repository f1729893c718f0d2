#include "harness/accuracy/training.h"

#include <cmath>

#include "harness/accuracy/magnitudes.h"
#include "harness/backend/transfer.h"

namespace ampbench::accuracy {
namespace {

std::string layer_of(const StateTensor& parameter) {
  return parameter.name.substr(0, parameter.name.rfind('.'));
}

// Those whose gradients pass through FP16 under autocast, with their kinds.
std::map<std::string, std::string> half_layers(const Subject& subject) {
  const Model model = build_model({subject.workload}, subject.settings(Precision::fp16, Mode::train));
  std::map<std::string, std::string> kinds;
  for (const LayerRecord& layer : model.variants[0].layers) {
    if (layer.output->tensor.type == DType::f16) kinds[layer.name] = layer.kind;
  }
  return kinds;
}

void forward_and_backward(Trainer& trainer, PhaseClock& backward_clock) {
  PhaseClock unwatched;
  const Variant& variant = trainer.model().variants[0];
  trainer.executable().run(variant.forward, unwatched);
  trainer.executable().run(variant.backward, backward_clock);
}

Weights fp32_gradients(Backend& backend, const Subject& subject, Magnitudes& magnitudes) {
  const auto in_half = half_layers(subject);
  const auto trainer = place(backend, subject, subject.settings(Precision::fp32, Mode::train));
  LayerVisitor visitor(
      trainer->model().variants[0],
      [&](const LayerRecord& layer) {
        if (in_half.contains(layer.name) && layer.output->gradient)
          magnitudes.add(read_floats(backend, layer.output->gradient), /*judged=*/true);
      },
      nullptr);
  forward_and_backward(*trainer, visitor);
  Weights gradients;
  for (const StateTensor& parameter : trainer->model().state.parameters()) {
    const Floats& values = gradients[parameter.name] = read_floats(backend, parameter.gradient);
    const auto kind = in_half.find(layer_of(parameter));
    // A bias before a norm has no true gradient, only noise, so losing it is no loss.
    if (kind != in_half.end() && kind->second != "batch_norm")
      magnitudes.add(values, !parameter.name.ends_with(".bias"));
  }
  return gradients;
}

GradientAgreement agreement_with(Backend& backend, const Trainer& trainer, const Weights& wanted) {
  GradientAgreement agreement{trainer.model().settings.precision};
  Cosine all;
  Cosine of_layer;
  for (const StateTensor& parameter : trainer.model().state.parameters()) {
    if (agreement.layers.empty() || agreement.layers.back().name != layer_of(parameter)) {
      agreement.layers.push_back({layer_of(parameter)});
      of_layer = {};
    }
    Cosine one;
    one.add(read_floats(backend, parameter.gradient), wanted.at(parameter.name));
    all.add(one);
    of_layer.add(one);
    agreement.layers.back().cosine = of_layer.value();
  }
  agreement.cosine = all.value();
  return agreement;
}

// As the scaler would, it halves the scale until nothing overflows. A cosine takes no notice of the scale.
GradientAgreement agreement_in(Backend& backend, const Subject& subject, Precision precision,
                               const Weights& wanted, const std::vector<ScaleOutcome>& scales) {
  constexpr int kMostHalvings = 4;
  const auto trainer = place(backend, subject, subject.settings(precision, Mode::train));
  const Tensor& scale_tensor = trainer->model().scaler.scale;
  double scale = first_loss_scale(scales);
  for (int halvings = 0;; ++halvings, scale /= 2) {
    if (scale_tensor) upload(backend, scale_tensor, {scale});
    PhaseClock unwatched;
    forward_and_backward(*trainer, unwatched);
    GradientAgreement agreement = agreement_with(backend, *trainer, wanted);
    if (scale_tensor && agreement.cosine) agreement.loss_scale = scale;
    if (!scale_tensor || agreement.cosine || halvings == kMostHalvings ||
        !std::isfinite(trainer->current_loss()))
      return agreement;
  }
}

}  // namespace

double first_loss_scale(const std::vector<ScaleOutcome>& scales) {
  double scale = ScalerSettings().initial;
  for (const ScaleOutcome& outcome : scales) {
    if (outcome.overflow > 0) scale = std::min(scale, outcome.scale / 2);
  }
  return scale;
}

Gradients check_gradients(Backend& backend, const Subject& subject, const std::vector<Precision>& precisions,
                          const Progress& progress) {
  progress("gradients in fp32");
  Magnitudes magnitudes;
  const Weights wanted = fp32_gradients(backend, subject, magnitudes);
  Gradients gradients{magnitudes.histogram(), magnitudes.outcomes()};
  for (const Precision precision : precisions) {
    if (precision == Precision::fp32) continue;
    progress("gradients in " + name_of(precision));
    gradients.agreement.push_back(agreement_in(backend, subject, precision, wanted, gradients.scales));
  }
  return gradients;
}

Curve train(Backend& backend, const Subject& subject, Precision precision, LoopOrder loop, int steps) {
  StepSettings settings = subject.settings(precision, Mode::train);
  settings.loop = loop;
  const auto trainer = place(backend, subject, settings);
  *trainer->model().state.dropout_active = 1;
  Curve curve{precision, loop};
  PhaseClock unwatched;
  for (int step = 0; step < steps; ++step) {
    trainer->step(unwatched);
    curve.loss.push_back(if_finite(trainer->current_loss()));
    if (const Tensor& scale = trainer->model().scaler.scale)
      curve.loss_scale.push_back(download_element(backend, scale));
    if (trainer->skipped_steps() > std::ssize(curve.skipped_steps)) curve.skipped_steps.push_back(step);
  }
  return curve;
}

std::optional<double> Curve::final_loss() const {
  const auto last = std::span(loss).last(std::min<std::size_t>(10, loss.size()));
  double sum = 0;
  for (const auto& value : last) sum += value.value_or(NAN);
  return if_finite(sum / static_cast<double>(last.size()));
}

}  // namespace ampbench::accuracy
