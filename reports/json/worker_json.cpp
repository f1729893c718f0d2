#include "reports/json/worker_json.h"

#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, TracedOp& op) {
  field("count", op.count);
  field("backward", op.backward);
  field("x", op.x);
  field("w", op.w);
  field("stride", op.stride);
  field("padding", op.padding);
  field("dilation", op.dilation);
  field("groups", op.groups);
  field("direction", op.direction);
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
  field("traced_ops", job.traced_ops);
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
