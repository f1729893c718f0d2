// `accuracy` on the user's own model. The agent runs one recorded step again in each precision.
#pragma once

#include "harness/accuracy/report.h"
#include "harness/subjects/pytorch/stepper.h"

namespace ampbench::accuracy {

struct ScriptQuestion {
  std::vector<Precision> precisions;  // FP32 first.
  bool gradients = true, cure = true;
  int steps = 0;  // Of the script's own loop, for each precision's curve.
};

// Fills in all of the report's figures. It takes the kept patterns and the seed from there.
void check_script(pytorch::Stepper& stepper, const ScriptQuestion& question, Report& report);

}  // namespace ampbench::accuracy
