#include "reports/json/results_json.h"

#include "harness/results/axes.h"
#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, Stat& stat) {
  field("median", stat.median);
  field("low", stat.low);
  field("high", stat.high);
  field("samples", stat.samples);
}

void fields(Codec& field, PhaseResult& phase) {
  field("synced_ms", phase.synced_ms);
  field("device_ms", phase.device_ms);
  field("host_ms", phase.host_ms);
  field("wait_ms", phase.wait_ms);
  field("queue_full", phase.queue_full);
}

void fields(Codec& field, Speedup& speedup) {
  field("median", speedup.median);
  field("low", speedup.low);
  field("high", speedup.high);
  field("verdict", speedup.verdict);
  field("baseline", speedup.baseline);
  field("paired", speedup.paired);
}

void fields(Codec& field, ClockSummary& clocks) {
  field("sm_mhz_low", clocks.sm_mhz_low);
  field("sm_mhz_high", clocks.sm_mhz_high);
  field("memory_mhz", clocks.memory_mhz);
  field("temperature_c", clocks.temperature_c);
  field("power_w", clocks.power_w);
  field("throttling", clocks.throttling);
}

void fields(Codec& field, LayerResult& layer) {
  field("name", layer.name);
  field("direction", layer.direction);
  field("ms", layer.ms);
  field("flops", layer.flops);
  field("bytes", layer.bytes);
  double flop_rate = layer.flops / layer.ms * 1000;
  double byte_rate = layer.bytes / layer.ms * 1000;
  field("flops_per_s", flop_rate);
  field("bytes_per_s", byte_rate);
  field("speedup", layer.speedup);
  field("layout_speedup", layer.layout_speedup);
}

void fields(Codec& field, Misalignment& found) {
  field("layer", found.layer);
  field("size", found.size);
  field("padded", found.padded);
}

void fields(Codec& field, Activity& activity) {
  fields(field, activity.profile);
  field("warnings", activity.warnings);
  if (!field.writing() || !activity.own_phases.entries.empty()) field("own_phases", activity.own_phases);
}

void fields(Codec& field, WorkerShare& worker) {
  field("rounds", worker.rounds);
  field("cpu_yardstick_us", worker.yardstick.cpu_us);
  field("device_yardstick_us", worker.yardstick.device_us);
}

void fields(Codec& field, OtherWork& work) {
  field("cores", work.cores);
  field("of_cores", work.of_cores);
  field("gpu_processes", work.gpu_processes);
}

void fields(Codec& field, LoaderFacts& loader) {
  field("workers", loader.workers);
  field("pin_memory", loader.pinned);
}

void fields(Codec& field, StepChange& change) {
  field("ms", change.ms);
  field("parts_ms", change.parts_ms);
}

void fields(Codec& field, ScriptDetails& script) {
  field("framework", script.framework);
  field("optimizers", script.optimizers);
  field("ranks", script.ranks);
  field("backward_passes", script.backward_passes);
  field("loader", script.loader);
  field("own_precision", script.own_precision);
  field("code", script.code);
  field("change", script.change);
  field("findings", script.profile_findings);
  field("notes", script.notes);
}

void axis_field(Codec& field, const Axis& axis, CaseSpec& spec) {
  if (field.writing() && !axis.describes(spec)) return field.write_null(axis.name);
  Index value = axis.field.get(spec);
  if (axis.field.names) {
    std::string text = axis.text(value);
    field(axis.name, text);
    if (!field.writing()) value = static_cast<Index>(axis.field.names->parse(text));
  } else {
    field(axis.name, value);
  }
  if (!field.writing()) axis.field.set(spec, value);
}

// As one object, such as {"elements": 1024, "kernel": "naive"}.
void own_axes_field(Codec& field, const char* name, std::vector<OwnAxis>& axes) {
  Json values = Json::object();
  for (const OwnAxis& axis : axes)
    values[axis.name] = axis.is_number ? Json(std::stoll(axis.value)) : Json(axis.value);
  field(name, values);
  if (field.writing()) return;
  for (const auto& [axis, value] : values.get_ref<const Json::object_t&>()) {
    const bool is_number = value.is_number();
    axes.push_back(
        {axis, is_number ? std::to_string(value.get<std::int64_t>()) : value.get<std::string>(), is_number});
  }
}

void library_fields(Codec& field, CaseSpec& spec) {
  own_axes_field(field, "axes", spec.own_axes);
  std::vector<OwnAxis> baseline;
  if (spec.own_baseline) baseline.push_back(*spec.own_baseline);
  own_axes_field(field, "baseline_axes", baseline);
  if (!field.writing() && !baseline.empty()) spec.own_baseline = baseline[0];
  field("cold_l2", spec.cold_l2);
}

void stated_work_fields(Codec& field, CaseResult& result) {
  field("flops", result.flops);
  field("bytes", result.bytes);
  std::optional<double> flop_rate = per_second(result.flops, result);
  std::optional<double> byte_rate = per_second(result.bytes, result);
  field("flops_per_s", flop_rate);
  field("bytes_per_s", byte_rate);
}

// A tool that sorted the file's keys has changed their order. It throws for a name that is no Phase.
void put_in_training_order(ByPhase<PhaseResult>& phases) {
  std::map<Phase, PhaseResult> ordered;
  for (auto& [name, figures] : phases.entries) ordered[parse_name<Phase>(name)] = std::move(figures);
  phases = {};
  for (auto& [phase, figures] : ordered) phases[name_of(phase)] = std::move(figures);
}

void fields(Codec& field, CaseSpec& spec) {
  field("workload", spec.workload);
  field("size", spec.size);
  for (const Axis& axis : all_axes()) axis_field(field, axis, spec);
  field("vary_shapes", spec.vary_shapes);
  field("set", spec.overrides);
  field("keep_fp32", spec.settings.keep_fp32);
  // The first release's files have only this one.
  bool from_trace = spec.subject == SubjectKind::trace;
  field("from_trace", from_trace);
  if (from_trace && !field.writing()) spec.subject = SubjectKind::trace;
  field("subject", spec.subject);
  if (spec.subject == SubjectKind::library) library_fields(field, spec);
}

// They lie among the case's own fields, and are null in a case that did not run.
void timing_fields(Codec& field, std::optional<Timing>& timing) {
  if (!field.writing() && field.has("step_ms")) timing.emplace();
  const auto member = [&](const char* name, auto Timing::*value) {
    if (timing) {
      field(name, (*timing).*value);
    } else if (field.writing()) {
      field.write_null(name);
    }
  };
  member("step_ms", &Timing::step_ms);
  member("phases", &Timing::phases);
  member("outside_phases_ms", &Timing::outside_phases_ms);
  member("launch_bound", &Timing::launch_bound);
  member("steps_per_block", &Timing::steps_per_block);
  member("discarded_blocks", &Timing::discarded_blocks);
  member("skipped_steps", &Timing::skipped_steps);
  member("warmup_skipped_steps", &Timing::warmup_skipped_steps);
  member("workers", &Timing::workers);
}

void fields(Codec& field, CaseResult& result) {
  fields(field, result.spec);
  field("status", result.status);
  field("reason", result.reason);
  field("native", result.native);
  field("parameters", result.parameters);
  timing_fields(field, result.timing);
  if (result.spec.subject == SubjectKind::library) {
    stated_work_fields(field, result);
  } else if (!field.writing() && result.timing && result.timing->phases) {
    put_in_training_order(*result.timing->phases);
  }
  field("setup_ms", result.setup_ms);
  field("autotune_ms", result.autotune_ms);
  field("compile_ms", result.compile_ms);
  field("compile_cache", result.compile_cache);
  field("first_step_ms", result.first_step_ms);
  field("peak_bytes", result.peak_bytes);
  field("loss_first", result.loss_first);
  field("loss_last", result.loss_last);
  field("loss_scale", result.loss_scale);
  field("speedup", result.speedup);
  field("speedup_over_torch_default", result.speedup_over_torch_default);
  field("clocks", result.clocks);
  field("layer_types", result.layer_types);
  field("search", result.search);
  field("convolutions", result.convolutions);
  field("layers", result.layers);
  field("misaligned", result.misaligned);
  field("fp8_scaling_ms", result.fp8_scaling_ms);
  field("coverage", result.coverage);
  field("replay_digest", result.replay_digest);
  field("activity", result.activity);
  field("script", result.script);
  field("unrecorded", result.unrecorded);
  field("trace", result.trace);
  modelled_fields(field, result);
}

void fields(Codec& field, DeviceInfo& device) {
  field("kind", device.kind);
  field("name", device.name);
  field("id", device.id);
  field("compute_capability", device.compute_capability);
  field("processors", device.processors);
  field("memory_bytes", device.memory_bytes);
  field("l2_bytes", device.l2_bytes);
  field("uuid", device.uuid);
}

void fields(Codec& field, Platform& platform) {
  field("source", platform.source);
  field("device", platform.device);
  field("software", platform.software);
}

void fields(Codec& field, Advice& advice) {
  field("fix", advice.fix);
  field("change", advice.change);
  field("flags", advice.flags);
  field("status", advice.status);
  field("reason", advice.reason);
  field("step_ms", advice.step_ms);
  field("gain_ms", advice.gain_ms);
  field("speedup", advice.speedup);
  field("from", advice.from);
  field("code", advice.code);
}

void fields(Codec& field, Shard& shard) {
  field("index", shard.index);
  field("count", shard.count);
}

void fields(Codec& field, Resumption& resumption) {
  field("started", resumption.started);
  field("host", resumption.host);
  field("uuid", resumption.uuid);
}

void fields(Codec& field, Results& results) {
  int format = 1;
  field("format", format);
  fields(field, results.platform);
  field("command", results.command);
  field("started", results.started);
  field("seed", results.seed);
  field("complete", results.complete);
  field("host", results.host);
  field("sweep", results.sweep);
  field("shard", results.shard);
  field("resumed", results.resumed);
  field("yardstick", results.yardstick);
  field("cases", results.cases);
  field("findings", results.findings);
  field("advice", results.advice);
  field("notes", results.notes);
  field("other_work", results.other_work);
}

std::string results_json(const Results& results) { return json_text(encode(results), 1) + "\n"; }
}  // namespace ampbench
