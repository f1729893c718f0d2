// What the records of a Chrome trace mean.
#pragma once

#include "harness/timeline/readers/json_record.h"
#include "harness/timeline/readers/kineto_processes.h"
#include "harness/timeline/readers/timeline_builder.h"

namespace ampbench::timeline {

// `whole` is false for an event whose JSON went wrong part of the way through.
void add_kineto_event(TimelineBuilder& builder, KinetoProcesses& processes, const Record& record, bool whole);

// The framework that an event gives away, if it is not PyTorch.
std::string_view other_framework(const Record& record);
constexpr std::string_view kXlaProfiler = "TensorFlow or JAX";  // They share one.

void add_kineto_device(TimelineBuilder& builder, const Record& record);

}  // namespace ampbench::timeline
