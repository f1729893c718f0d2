#include "harness/accuracy/script_replies.h"

#include <cmath>

#include "harness/accuracy/cure.h"
#include "harness/accuracy/magnitudes.h"

namespace ampbench::accuracy {
namespace {

std::optional<Place> place_from(const Json& json) {
  if (json.is_null()) return std::nullopt;
  Place place{.is_constant = json.at("kind") == "constant"};
  Codec field(json);
  field("module", place.module);
  field("operation", place.operation);
  field("source", place.source);
  field("direction", place.direction);
  field("value", place.value);
  return place;
}

LayerError layer_from(const Json& json) {
  LayerError layer;
  Codec field(json);
  field("name", layer.name);
  field("module", layer.module);
  field("kind", layer.kind);
  field("type", layer.type);
  field("multiplies", layer.multiplies);
  field("largest", layer.largest);
  field("largest_in_fp32", layer.largest_in_fp32);
  field("non_finite", layer.non_finite);
  // The errors are a sample's, which may have missed what is not finite.
  if (layer.non_finite > 0) {
    layer.largest.reset();
    return layer;
  }
  field("max_abs_error", layer.max_abs_error);
  field("relative_error", layer.relative_error);
  return layer;
}

}  // namespace

PrecisionOutputs outputs_from(const Json& reply, Precision precision) {
  PrecisionOutputs outputs{.precision = precision};
  if (reply.contains("error")) {
    const std::string error = reply.at("error");
    outputs.status =
        error.find("out of memory") != std::string::npos ? Status::out_of_memory : Status::failed;
    outputs.reason = error.substr(0, error.find('\n'));
    return outputs;
  }
  for (const Json& layer : reply.at("layers")) outputs.layers.push_back(layer_from(layer));
  outputs.peak = place_from(reply.at("peak"));
  OutputError& error = outputs.error;
  Codec field(reply);
  field("max_abs_error", error.max_abs_error);
  field("relative_error", error.relative_error);
  field("top1_agreement", error.top1_agreement);
  field("kl_divergence", error.kl_divergence);
  field("loss", error.loss);
  for (const Json& other : reply.at("other_errors")) {
    if (!other.is_null())
      error.other_outputs_error = std::max(error.other_outputs_error.value_or(0), other.get<double>());
  }
  const bool are_logits = reply.at("output_kind") == "logits";
  error.origin = place_from(reply.at(reply.at("origin").is_null() ? "gradient_origin" : "origin"));
  // An infinity may be turned into a wrong finite value, as 1 / inf is.
  if (!error.origin) {
    auto& place = is_safe(error, are_logits) ? outputs.harmless_overflow : error.origin;
    place = place_from(reply.at("hidden_overflow"));
  }
  if (error.origin)
    error.first_overflow = error.origin->module.empty() ? kOutsideModules : error.origin->module;
  if (!error.origin && reply.at("broken")) error.first_overflow = "the weights or the batch";
  error.safe = is_safe(error, are_logits);
  return outputs;
}

GradientAgreement agreement_from(const Json& reply, Precision precision) {
  GradientAgreement agreement{precision};
  Cosine all;
  Cosine of_module;
  for (const Json& weight : reply.at("products")) {
    const auto name = weight.at("name").get<std::string>();
    if (agreement.layers.empty() || agreement.layers.back().name != name) {
      agreement.layers.push_back({name});
      of_module = {};
    }
    std::vector<std::optional<double>> sums;
    decode(weight.at("sums"), sums);
    const Cosine one(sums.at(0).value_or(NAN), sums.at(1).value_or(NAN), sums.at(2).value_or(NAN));
    all.add(one);
    of_module.add(one);
    agreement.layers.back().cosine = of_module.value();
  }
  if (!agreement.layers.empty()) agreement.cosine = all.value();
  if (precision == Precision::fp16) decode(reply.at("loss_scale"), agreement.loss_scale);
  return agreement;
}

Gradients gradients_from(const Json& reply) {
  Magnitudes magnitudes;
  for (const Json& tensor : reply.at("magnitudes")) {
    magnitudes.add(Magnitudes::Binned{.exponents = tensor.at("exponents"),
                                      .counts = tensor.at("counts"),
                                      .masses = tensor.at("masses"),
                                      .largest = tensor.at("largest"),
                                      .judged = tensor.at("judged")});
  }
  return {magnitudes.histogram(), magnitudes.outcomes()};
}

std::vector<NarrowWeights> narrow_weights_from(const Json& reply) {
  std::vector<NarrowWeights> all;
  for (const Json& json : reply.value("weights", Json::array())) {
    NarrowWeights& weights = all.emplace_back();
    Codec field(json);
    field("precision", weights.precision);
    field("learning_rate", weights.learning_rate);
    field("lost_updates", weights.lost_updates);
    field("flushed_state", weights.flushed_state);
    field("non_finite", weights.non_finite);
  }
  return all;
}

}  // namespace ampbench::accuracy
