// What the agent finds out about a script by watching its first steps.
#pragma once

#include <algorithm>

#include "harness/core/json_codec.h"
#include "harness/results/case_spec.h"
#include "harness/results/device_info.h"
#include "harness/results/script.h"

namespace ampbench::pytorch {

struct ScriptFacts {
  int rank = 0, ranks = 1, local_ranks = 1;
  Platform platform;
  std::vector<Precision> native;  // Those that the device has arithmetic for.
  std::string framework;          // Whose loop it is: transformers, lightning, accelerate, or empty.

  Index parameters = 0;
  std::string weights;     // Their main type.
  std::string sharded_by;  // FSDP or DeepSpeed, under which nothing can be imposed.
  std::vector<std::string>
      titles;  // The models' classes, which start modules' names where there are several.
  Index batch = 0;
  std::vector<std::string> modules, convolutions, recurrent;
  int filter_rank = 0;                  // 4 for Conv2d, 5 for Conv3d.
  std::vector<std::string> optimizers;  // Class names. None in an inference script.
  int backward_passes = 0, steps_taken = 0;
  std::optional<LoaderFacts> loader;

  // The script's own choices. Its precision is as-is.
  StepSettings own{.precision = Precision::as_is};
  std::optional<Precision> autocast;
  bool lacks_cuda_for_autocast = false;  // It has a CUDA autocast region, and runs on a CPU.
  bool has_scaler = false, matmul_tf32 = false, cudnn_tf32 = false;

  std::string no_fp16;  // Why this PyTorch has none on the device. Empty if it has.
  bool uses_lbfgs = false;

  [[nodiscard]] bool on_gpu() const { return platform.device.kind == "cuda"; }
  [[nodiscard]] bool has_units_for(Precision precision) const {
    return std::ranges::count(native, precision) > 0;
  }
};

ScriptFacts facts_from(const Json& description);

}  // namespace ampbench::pytorch
