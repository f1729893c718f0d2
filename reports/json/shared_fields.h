// The field lists that more than one of our files holds.
#pragma once

#include "harness/accuracy/report.h"
#include "harness/core/json_codec.h"

namespace ampbench {

void fields(Codec& field, CaseResult& result);
void fields(Codec& field, CaseSpec& spec);
void fields(Codec& field, ConvolutionRecord& record);
void fields(Codec& field, DeviceInfo& device);
void fields(Codec& field, Finding& finding);
void fields(Codec& field, Platform& platform);
void fields(Codec& field, Results& results);
void fields(Codec& field, SearchResult& search);
void modelled_fields(Codec& field, CaseResult& result);  // They lie among the case's own.

namespace accuracy {
void fields(Codec& field, Report& report);
}  // namespace accuracy

namespace timeline {
void fields(Codec& field, Usage& usage);
void fields(Codec& field, StepProfile& profile);
}  // namespace timeline

}  // namespace ampbench
