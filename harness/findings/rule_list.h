// One rule for each cause. docs/explain.md gives each rule's threshold.
#pragma once

#include "harness/findings/rules.h"

namespace ampbench::rules {

// loop_rules.cpp: the program around the model.
Outcome loop_order(const Evidence& seen);
Outcome overflow(const Evidence& seen);
Outcome input_bound(const Evidence& seen);
Outcome launch_bound(const Evidence& seen);
Outcome host_sync(const Evidence& seen);
Outcome communication(const Evidence& seen);
Outcome autotune(const Evidence& seen);
Outcome noise(const Evidence& seen);

// kernel_rules.cpp: what the device runs.
Outcome no_hardware(const Evidence& seen);
Outcome slow_kernel(const Evidence& seen);
Outcome misaligned(const Evidence& seen);
Outcome amp_inactive(const Evidence& seen);
Outcome layout_conversion(const Evidence& seen);
Outcome tf32_baseline(const Evidence& seen);
Outcome little_matmul(const Evidence& seen);

}  // namespace ampbench::rules
