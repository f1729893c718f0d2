// From the figures that the agent returns for one run to the report's own.
#pragma once

#include "harness/accuracy/report.h"
#include "harness/core/json_codec.h"

namespace ampbench::accuracy {

constexpr const char* kOutsideModules = "the code outside the model";

PrecisionOutputs outputs_from(const Json& reply, Precision precision);
GradientAgreement agreement_from(const Json& reply, Precision precision);

// Only FP32's reply has these.
Gradients gradients_from(const Json& reply);
std::vector<NarrowWeights> narrow_weights_from(const Json& reply);

}  // namespace ampbench::accuracy
