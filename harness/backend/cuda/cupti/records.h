// From CUPTI's activity records to a timeline's events.
#pragma once

#include "harness/backend/cuda/cupti/library.h"
#include "harness/timeline/timeline.h"

namespace ampbench::cuda {

// False for a record whose times CUPTI could not take. It is left out.
bool add_record(const CuptiLibrary& cupti, const CUpti_Activity& record, timeline::Timeline& timeline);

}  // namespace ampbench::cuda
