#include "reports/json/accuracy_json.h"

#include "reports/json/shared_fields.h"

namespace ampbench {
namespace accuracy {

void fields(Codec& field, LayerError& layer) {
  field("name", layer.name);
  field("kind", layer.kind);
  field("type", layer.type);
  field("max_abs_error", layer.max_abs_error);
  field("relative_error", layer.relative_error);
  field("largest", layer.largest);
  field("largest_in_fp32", layer.largest_in_fp32);
  field("non_finite", layer.non_finite);
}

void fields(Codec& field, Place& place) {
  field("module", place.module);
  field("operation", place.operation);
  field("source", place.source);
  field("direction", place.direction);
  field("is_constant", place.is_constant);
  field("value", place.value);
}

void fields(Codec& field, NarrowWeights& weights) {
  field("precision", weights.precision);
  field("learning_rate", weights.learning_rate);
  field("lost_updates", weights.lost_updates);
  field("flushed_state", weights.flushed_state);
  field("non_finite", weights.non_finite);
}

void fields(Codec& field, OutputError& error) {
  field("safe", error.safe);
  field("max_abs_error", error.max_abs_error);
  field("relative_error", error.relative_error);
  field("top1_agreement", error.top1_agreement);
  field("kl_divergence", error.kl_divergence);
  field("first_overflow", error.first_overflow);
  field("origin", error.origin);
  field("loss", error.loss);
  field("other_outputs_error", error.other_outputs_error);
}

void fields(Codec& field, Cure& cure) {
  field("keep_fp32", cure.keep_fp32);
  fields(field, cure.error);
  field("code", cure.code);
  field("cost_ms", cure.cost_ms);
  field("uncured_ms", cure.uncured_ms);
}

void fields(Codec& field, PrecisionOutputs& outputs) {
  field("precision", outputs.precision);
  field("status", outputs.status);
  field("reason", outputs.reason);
  field("emulated", outputs.emulated);
  fields(field, outputs.error);
  field("cure", outputs.cure);
  field("peak", outputs.peak);
  field("harmless_overflow", outputs.harmless_overflow);
  field("layers", outputs.layers);
}

void fields(Codec& field, GradientBin& bin) {
  field("exponent", bin.exponent);
  field("share", bin.share);
}

void fields(Codec& field, ScaleOutcome& outcome) {
  field("scale", outcome.scale);
  field("underflow", outcome.underflow);
  field("subnormal", outcome.subnormal);
  field("overflow", outcome.overflow);
  field("worst_loss", outcome.worst_loss);
  field("safe", outcome.safe);
}

void fields(Codec& field, LayerCosine& layer) {
  field("name", layer.name);
  field("cosine", layer.cosine);
}

void fields(Codec& field, GradientAgreement& agreement) {
  field("precision", agreement.precision);
  field("loss_scale", agreement.loss_scale);
  field("cosine", agreement.cosine);
  field("layers", agreement.layers);
}

void fields(Codec& field, Gradients& gradients) {
  field("histogram", gradients.histogram);
  field("scales", gradients.scales);
  field("agreement", gradients.agreement);
}

void fields(Codec& field, Curve& curve) {
  field("precision", curve.precision);
  field("loop", curve.loop);
  field("loss", curve.loss);
  field("loss_scale", curve.loss_scale);
  field("skipped_steps", curve.skipped_steps);
}

void fields(Codec& field, Report& report) {
  int format = 1;
  std::string kind = "accuracy";
  field("format", format);
  field("kind", kind);
  fields(field, report.platform);
  field("command", report.command);
  field("workload", report.workload);
  field("size", report.size);
  field("set", report.overrides);
  field("keep_fp32", report.keep_fp32);
  field("seed", report.seed);
  field("input_shape", report.input_shape);
  field("real_weights", report.real_weights);
  field("real_input", report.real_input);
  field("verdict", report.verdict);
  field("findings", report.findings);
  field("notes", report.notes);
  field("outputs", report.outputs);
  field("gradients", report.gradients);
  field("training", report.training);
  field("subject", report.subject);
  field("weights_type", report.weights_type);
  field("narrow_weights", report.narrow_weights);
  field("loop_mistakes", report.loop_mistakes);
}

}  // namespace accuracy

std::string accuracy_json(const accuracy::Report& report) { return json_text(encode(report), 1) + "\n"; }

}  // namespace ampbench
