#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, ModelDetails& model) {
  field("gpu", model.gpu);
  field("support", model.support);
  field("memory_bytes", model.memory_bytes);
  field("engines_from", model.engines_from);
}

void modelled_fields(Codec& field, CaseResult& result) { field("modelled", result.model); }

}  // namespace ampbench
