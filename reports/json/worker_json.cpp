#include "reports/json/worker_json.h"

#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, LinearShape& shape) {
  field("batch", shape.batch);
  field("rows", shape.rows);
  field("in", shape.in);
  field("out", shape.out);
}

void fields(Codec& field, ConvolutionShape& shape) {
  if (!field.writing()) shape.form = {.window = {.size = {}}};  // Reading adds to a list.
  field("input", shape.input);
  field("out_channels", shape.out_channels);
  field("size", shape.form.window.size);
  field("stride", shape.form.window.stride);
  field("padding", shape.form.window.padding);
  field("dilation", shape.form.window.dilation);
  field("groups", shape.form.groups);
  field("transposed", shape.form.transposed);
  field("output_padding", shape.form.output_padding);
}

void fields(Codec& field, AttentionShape& shape) {
  field("batch", shape.batch);
  field("steps", shape.steps);
  field("head_size", shape.head_size);
  field("heads", shape.form.heads);
  field("kv_heads", shape.form.kv_heads);
  field("causal", shape.form.causal);
  field("memory_steps", shape.memory_steps);
}

void fields(Codec& field, TracedOp& op) {
  field("count", op.count);
  field("phase", op.phase);
  field("direction", op.direction);
  field("matmul", op.matmul);
  field("convolution", op.convolution);
  field("attention", op.attention);
}

void fields(Codec& field, TracedOps& traced) {
  field("ops", traced.ops);
  field("coverage", traced.coverage);
  field("digest", traced.digest);
}

void fields(Codec& field, Job& job) {
  field("device", job.device);
  field("file", job.source.file);
  field("text", job.source.text);
  field("cases", job.cases);
  field("wanted", job.wanted);
  field("measured", job.measured);
  field("budget_s", job.budget_s);
  field("seed", job.seed);
  field("profile", job.profile);
  field("layers", job.layers);
  field("may_compile", job.may_compile);
  field("record", job.record);
  field("trace_folder", job.trace_folder);
  field("against_first", job.against_first);
  field("replay", job.replay);
  field("workers", job.workers);
  field("is_repeat", job.is_repeat);
  field("times_yardstick", job.times_yardstick);
}

void fields(Codec& field, WorkerMessage& message) {
  field("devices", message.devices);
  field("platform", message.platform);
  field("working_on", message.working_on);
  field("progress", message.progress);
  field("error", message.error);
  field("result", message.result);
}

std::string to_json_line(const Job& job) { return json_text(encode(job)) + "\n"; }
std::string to_json_line(const WorkerMessage& message) { return json_text(encode(message)) + "\n"; }
void from_json_line(std::string_view line, Job& job) { decode(Json::parse(line), job); }
void from_json_line(std::string_view line, WorkerMessage& message) { decode(Json::parse(line), message); }

}  // namespace ampbench
