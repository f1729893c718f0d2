#include "reports/json/shared_fields.h"

namespace ampbench {

void fields(Codec& field, Finding& finding) {
  field("cause", finding.cause);
  field("evidence", finding.evidence);
  field("advice", finding.advice);
  field("ms", finding.ms);
  field("code", finding.code);
  field("tentative", finding.tentative);
}

}  // namespace ampbench
