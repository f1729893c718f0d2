// A step's operations, as the agent sends them.
#pragma once

#include "harness/catalogue/steps/call.h"
#include "harness/core/json_codec.h"

namespace ampbench::forecast {

void fields(Codec& field, RecordedStep& step);

}  // namespace ampbench::forecast
