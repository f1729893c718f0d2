#include "reports/json/recorded_step_json.h"

namespace ampbench::forecast {

void fields(Codec& field, Argument& argument) {
  field("type", argument.type);
  field("shape", argument.shape);
  field("strides", argument.strides);
  field("values", argument.values);
  field("tensors", argument.tensors);
}

void fields(Codec& field, Call& call) {
  field("name", call.name);
  field("phase", call.phase);
  field("count", call.count);
  field("inputs", call.inputs);
  field("outputs", call.outputs);
}

void fields(Codec& field, MemoryLine& line) {
  field("fixed_bytes", line.fixed_bytes);
  field("sample_bytes", line.sample_bytes);
}

void fields(Codec& field, RecordedStep& step) {
  field("calls", step.calls);
  field("peak_bytes", step.peak_bytes);
  field("gradient_elements", step.gradient_elements);

  field("guessed_values", step.guessed_values);
  field("memory_lines", step.memory_lines);
  field("python_ms", step.python_ms);
  field("input_wait_ms", step.input_wait_ms);
  field("batches", step.batches);
}

}  // namespace ampbench::forecast
