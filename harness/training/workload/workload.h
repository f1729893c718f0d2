// Finds and reads a workload file: everything in it but the layers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/results/case_spec.h"
#include "harness/training/workload/options.h"

namespace ampbench {

enum class LossKind { mse, cross_entropy, ctc };
inline Spellings spellings(LossKind /*tag*/) {
  return {"loss", {"mse mse_loss", "cross_entropy ce cross_entropy_loss", "ctc ctc_loss"}};
}

// The defaults are PyTorch's.
struct OptimizerSettings {
  OptimizerKind kind = OptimizerKind::sgd;
  double lr = 1e-3, momentum = 0, weight_decay = kind == OptimizerKind::adamw ? 0.01 : 0;
  double beta1 = 0.9, beta2 = 0.999, eps = 1e-8;

  // Another kind gets its own defaults: SGD's rate would wreck Adam. Adam and AdamW share a rate.
  [[nodiscard]] OptimizerSettings as(OptimizerKind other) const;
};

struct WorkloadSource {
  std::string file, text;
};

// What the command line may change.
struct WorkloadChoices {
  Size size = Size::full;
  Variables overrides;  // Those that the file lacks are ignored, since one --set serves many workloads.
  Index batch = 0;      // 0 keeps the file's.
  int variant = 0;      // How many of `vary`'s steps to take.
};

// A file with its variables settled. The layers are read, and checked, as the model is built.
struct Workload {
  std::shared_ptr<const Setting> document;
  Options root;
  std::string name, description;
  Index batch = 0;
  Shape input;
  LossKind loss = LossKind::mse;
  OptimizerSettings optimizer;
  double clip = 0;  // 0 for none.
  bool read_loss = false;
};

Workload read_workload(const WorkloadSource& source, const WorkloadChoices& choices);

const std::vector<WorkloadSource>& builtin_workloads();
// A built-in workload's name, or a file's path.
WorkloadSource find_workload(const std::string& name);

}  // namespace ampbench
