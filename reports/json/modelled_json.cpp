#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, ModelDetails& model) {
  field("gpu", model.gpu);
  field("support", model.support);
  field("memory_bytes", model.memory_bytes);
  field("engines_from", model.engines_from);
  field("largest_batch", model.largest_batch);
  field("notes", model.notes);
}

void fields(Codec& field, Estimate& estimate) {
  field("median", estimate.median);
  field("low", estimate.low);
  field("high", estimate.high);
}

void fields(Codec& field, Forecast& forecast) {
  field("step_ms", forecast.step_ms);
  field("speedup", forecast.speedup);
  field("baseline", forecast.baseline);
  field("gpu_ms", forecast.gpu_ms);
  field("cpu_ms", forecast.cpu_ms);
  field("limit", forecast.limit);
  field("unknown_share", forecast.unknown_share);
  field("unknown_call_share", forecast.unknown_call_share);
  field("unknown_operations", forecast.unknown_operations);
  field("cost_of_1000_steps", forecast.cost_of_1000_steps);
  field("findings", forecast.findings);
}

void modelled_fields(Codec& field, CaseResult& result) {
  field("modelled", result.model);
  std::optional<Forecast> absent;
  field("forecast", result.model ? result.model->forecast : absent);
}

}  // namespace ampbench
