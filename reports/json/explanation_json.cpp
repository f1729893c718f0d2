#include "reports/json/explanation_json.h"

#include "reports/json/shared_fields.h"

namespace ampbench {
namespace timeline {

void fields(Codec& field, Usage& usage) {
  field("kernels", usage.kernels);
  field("kernel_ms", usage.kernel_ms);
  field("matmul_ms", usage.matmul_ms);
  field("tensor_core_ms", usage.tensor_core_ms);
  std::optional<double> share = usage.tensor_core_share();
  field("tensor_core_share", share);
  field("unknown_ms", usage.unknown_ms);
  field("idle_ms", usage.idle_ms);
  field("idle_after_sync_ms", usage.idle_after_sync_ms);
  field("host_ms", usage.host_ms);
  field("wait_ms", usage.wait_ms);
}

void fields(Codec& field, StepProfile& profile) {
  field("step_ms", profile.step_ms);
  field("busy_ms", profile.busy_ms);
  field("step", profile.step);
  field("phases", profile.phases);
  field("class_ms", profile.class_ms);
  field("arithmetic_ms", profile.arithmetic_ms);
  field("idle_ms", profile.idle_ms);
  field("plain_16_bit_ms", profile.plain_16_bit_ms);
  field("casts_to_16_bits", profile.casts_to_16_bits);
  field("exposed_communication_ms", profile.exposed_communication_ms);
  field("graph_ms", profile.graph_ms);
  field("median_kernel_us", profile.median_kernel_us);
}

void fields(Codec& field, ClassTotal& total) {
  field("count", total.count);
  field("us", total.us);
}

void fields(Codec& field, Totals& totals) {
  field("kernels", totals.kernels);
  field("kernel_us", totals.kernel_us);
  field("busy_us", totals.busy_us);
  field("gpu_span_us", totals.gpu_span_us);
  field("steps", totals.profiler_steps);
  field("sync_calls", totals.sync_calls);
  field("sync_us", totals.sync_us);
  field("memcpys", totals.memcpys);
  field("memsets", totals.memsets);
  field("graph_ranges", totals.graph_ranges);
  field("graph_us", totals.graph_us);
}

void fields(Codec& field, StepFigures& step) {
  field("step_us", step.step_us);
  field("span_us", step.span_us);
  field("kernels", step.kernels);
  field("kernel_us", step.kernel_us);
  field("busy_us", step.busy_us);
  field("kind", step.kind);
}

void fields(Codec& field, Kernel& kernel) {
  field("name", kernel.name);
  field("class", kernel.kind);
  field("calls", kernel.calls);
  field("ms", kernel.ms);
}

void fields(Codec& field, Operation& operation) {
  field("name", operation.name);
  field("shapes", operation.shapes);
  field("phase", operation.phase);
  field("type", operation.type);
  field("calls", operation.calls);
  field("ms", operation.ms);
  field("tensor_core_ms", operation.tensor_core_ms);
}

void fields(Codec& field, OperationChange& row) {
  field("name", row.name);
  field("shapes", row.shapes);
  field("phase", row.phase);
  field("before_calls", row.before_calls);
  field("after_calls", row.after_calls);
  field("before_ms", row.before_ms);
  field("after_ms", row.after_ms);
}

void fields(Codec& field, RankFigures& rank) {
  field("rank", rank.rank);
  field("step_ms", rank.step_ms);
  field("busy_ms", rank.busy_ms);
  field("exposed_communication_ms", rank.communication_ms);
}

void fields(Codec& field, Ranks& ranks) {
  field("slowest", ranks.slowest);
  field("skew_ms", ranks.skew_ms);
  field("collective_ms", ranks.collective_ms);
  field("numbered_by_file", ranks.numbered_by_file);
  field("list", ranks.list);
}

}  // namespace timeline

void fields(Codec& field, Rate& rate) {
  fields(field, rate.operation);
  field("flops", rate.operation.flops);
  field("tflops", rate.tflops);
  field("peak_share", rate.peak_share);
}

void fields(Codec& field, Hole& hole) {
  field("text", hole.text);
  field("ms", hole.ms);
}

namespace {

template <class Row>
Json top_rows(const std::vector<Row>& rows) {
  constexpr std::ptrdiff_t kMostListed = 100;
  return encode(std::vector(rows.begin(), rows.begin() + std::min(kMostListed, std::ssize(rows))));
}

void add_trace_fields(Json& json, const timeline::Analysis& trace) {
  json["profiler"] = std::array{"ampbench", "pytorch", "nsight_systems", "nvprof"}.at(
      static_cast<std::size_t>(trace.origin));
  json["device"] = trace.gpu ? Json{{"name", trace.gpu->name}, {"index", trace.gpu->device}} : Json();
  json["precision"] = encode(main_precision(trace));
  json["totals"] = encode(trace.totals);
  json["kernel_classes"] = encode(trace.totals.classes);
  json["steps_found_by"] = encode(trace.step_source);
  json["steps"] = encode(trace.steps);
  json.update(encode(trace.profile));
  json["parts_ms"] = Json::object();
  for (const StepPart& part : step_parts(trace)) json["parts_ms"][part.name] = part.ms;
  json["collective_ms"] = encode(trace.busy.collective_ms);
  json["top_kernels"] = top_rows(trace.kernels);
  json["top_operations"] = top_rows(trace.operations);
  json["warnings"] = trace.warnings;
}

Json explanation_fields(const Explanation& explanation) {
  Json json{{"format", 1},
            {"source", "trace"},
            {"verdict", explanation.verdict},
            {"findings", encode(explanation.findings)}};
  const auto& headroom = explanation.headroom;
  json["headroom"] = headroom ? Json{{"source", "modelled"},
                                     {"speedup", headroom->speedup},
                                     {"speedup_if_fed", headroom->speedup_if_fed},
                                     {"kernel_ms", headroom->kernel_ms}}
                              : Json();
  const auto& gain = explanation.forecast;
  json["forecast"] = gain ? Json{{"source", "modelled"},
                                 {"precision", name_of(gain->precision)},
                                 {"speedup",
                                  {{"median", gain->speedup.median},
                                   {"low", gain->speedup.low},
                                   {"high", gain->speedup.high}}},
                                 {"coverage", gain->coverage}}
                          : Json();
  json["limits"] = explanation.caveats;
  for (const std::string& limit : explanation.limits) json["limits"].push_back(limit);
  json["unexplained"] = encode(explanation.holes);
  const Rates& rates = explanation.rates;
  json["achieved"] = rates.operations.empty() ? Json()
                                              : Json{{"tflops", rates.step_tflops},
                                                     {"peak_share", encode(rates.step_peak_share)},
                                                     {"coverage", rates.coverage},
                                                     {"operations", top_rows(rates.operations)}};
  if (explanation.ranks) json["ranks"] = encode(*explanation.ranks);
  if (!explanation.trace.case_name.empty()) json["case"] = explanation.trace.case_name;
  if (explanation.change) {
    json["change"] = {{"ms", explanation.change->ms},
                      {"parts_ms", encode(explanation.change->parts)},
                      {"operations", top_rows(explanation.change->operations)}};
  }
  add_trace_fields(json, explanation.trace);
  if (explanation.baseline) add_trace_fields(json["baseline"], *explanation.baseline);
  return json;
}

}  // namespace

std::string explanation_json(const Explanation& explanation) {
  return json_text(explanation_fields(explanation), 1) + "\n";
}

std::string cases_json(std::span<const Explanation> cases) {
  Json json = explanation_fields(cases[0]);
  if (cases.size() > 1) json["verdict"] = cases_verdict(cases);
  for (const Explanation& one : cases) json["cases"].push_back(explanation_fields(one));
  return json_text(json, 1) + "\n";
}

}  // namespace ampbench
