// Backward and training in each precision, from the same weights.
#pragma once

#include "harness/accuracy/report.h"
#include "harness/accuracy/subject.h"

namespace ampbench::accuracy {

using Progress = std::function<void(const std::string&)>;

// The scaler's own, or less where FP32's gradients show that it would overflow.
double first_loss_scale(const std::vector<ScaleOutcome>& scales);

// One backward on the subject's batch, with dropout off. `precisions` must all be supported.
Gradients check_gradients(Backend& backend, const Subject& subject, const std::vector<Precision>& precisions,
                          const Progress& progress);

// On the workload's synthetic task, never on the subject's input.
Curve train(Backend& backend, const Subject& subject, Precision precision, LoopOrder loop, int steps);

}  // namespace ampbench::accuracy
