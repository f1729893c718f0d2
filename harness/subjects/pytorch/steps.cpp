#include "harness/subjects/pytorch/steps.h"

#include "harness/core/kept_layers.h"

namespace ampbench::pytorch {

Imposed imposed_by(const CaseSpec& spec, const ScriptFacts& facts) {
  Imposed imposed{spec};
  // A module comes just before those inside it.
  for (const std::string& name : facts.modules) {
    const bool is_inside =
        !imposed.kept_modules.empty() && name.starts_with(imposed.kept_modules.back() + ".");
    if (!is_inside && is_kept(spec.settings.keep_fp32, name)) imposed.kept_modules.push_back(name);
  }
  return imposed;
}

void fields(Codec& field, Imposed& imposed) {
  StepSettings& settings = imposed.spec.settings;
  field("precision", settings.precision);
  field("layout", settings.layout);
  field("optimizer_impl", settings.optimizer_impl);
  field("mode", settings.mode);
  field("compile", settings.compile);
  field("keep_fp32", imposed.kept_modules);
  field("loss_scale", imposed.loss_scale);
}

void fields(Codec& field, StepsOrder& order) {
  std::string name = "steps";
  field("order", name);
  field("case", order.imposed);
  field("clocks", order.steps);
  field("ranges", order.ranges);
  field("drain", order.drain);
  field("trace", order.trace);
  field("kernels", order.kernels);
  field("nsight", order.nsight);
}

void fields(Codec& field, Span& span) {
  field("phase", span.phase);
  field("host_ms", span.host_ms);
  field("device_ms", span.device_ms);
  field("wait_ms", span.wait_ms);
  field("backlog_ms", span.backlog_ms);
}

void fields(Codec& field, Step& step) {
  field("clock", step.watch);
  field("ms", step.ms);
  field("spans", step.spans);
  field("types", step.types);
  field("backward_passes", step.backward_passes);
  field("batches", step.batches);
  field("evaluations", step.evaluations);
  field("saves", step.saves);
  field("compilations", step.compilations);
  field("at_epoch_edge", step.at_epoch_edge);
  field("input_shape", step.input_shape);
  field("has_loss", step.has_loss);
  field("loss", step.loss);
  field("loss_scale", step.loss_scale);
}

namespace {

StepsReply reply_from(const Json& json) {
  StepsReply reply;
  std::optional<double> scale;
  Codec field(json);
  field("cut_short", reply.cut_short);
  field("moved_bce", reply.moved_bce);
  field("peak_bytes", reply.peak_bytes);
  field("first_scale", scale);
  for (const Json& sample : json.at("steps")) {
    Step& step = reply.steps.emplace_back();
    decode(sample, step);
    step.skipped = scale && step.loss_scale < scale;
    scale = step.loss_scale;
    for (const Json& layer : sample.value("layers", Json::array())) {
      step.layers.push_back({.name = layer.at("name"),
                             .direction = parse_name<Phase>(layer.at("direction").get<std::string>()),
                             .ms = layer.at("ms"),
                             .flops = layer.at("flops"),
                             .bytes = layer.at("bytes")});
    }
  }
  return reply;
}

}  // namespace

StepsReply merged_reply(const std::vector<Json>& replies) {
  if (replies.empty()) return {.cut_short = true};
  StepsReply merged = reply_from(replies[0]);
  for (std::size_t rank = 1; rank < replies.size(); ++rank) {
    const StepsReply other = reply_from(replies[rank]);
    merged.cut_short |= other.cut_short;
    merged.peak_bytes = std::max(merged.peak_bytes, other.peak_bytes);
    merged.steps.resize(std::min(merged.steps.size(), other.steps.size()));
    for (std::size_t i = 0; i < merged.steps.size(); ++i) {
      Step& step = merged.steps[i];
      step.ms = std::max(step.ms, other.steps[i].ms);
      step.at_epoch_edge |= other.steps[i].at_epoch_edge;
      for (int Step::*count : {&Step::evaluations, &Step::saves, &Step::compilations})
        step.*count = std::max(step.*count, other.steps[i].*count);
    }
  }
  return merged;
}

}  // namespace ampbench::pytorch
