#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, AlgorithmChoice& choice) {
  field("algorithm", choice.algorithm);
  field("ms", choice.ms);
  field("workspace_bytes", choice.workspace_bytes);
  field("tensor_cores", choice.tensor_cores);
  field("compiled", choice.compiled);
  field("stands_in", choice.stands_in);
}

void fields(Codec& field, ConvolutionRecord& record) {
  field("layer", record.layer);
  field("direction", record.direction);
  field("shape", record.shape);
  field("input_size", record.input_size);
  field("candidates", record.candidates);
  field("heuristic", record.heuristic);
  field("chosen", record.chosen);
}

void fields(Codec& field, SearchResult& search) {
  field("build_ms", search.build_ms);
  field("trial_ms", search.trial_ms);
  field("compile_ms", search.compile_ms);
  field("ms_by_input_size", search.ms_by_input_size);
  field("gain_ms", search.gain_ms);
  field("gain_from", search.gain_from);
  field("payback_steps", search.payback_steps);
}

}  // namespace ampbench
