// What a case is: a subject, and the choices that shape its step.
#pragma once

#include <compare>
#include <optional>

#include "harness/core/flag_values.h"
#include "harness/core/precision.h"

namespace ampbench {

enum class Size { full, small, tiny };
inline Spellings spellings(Size /*tag*/) { return {"size", {"full", "small", "tiny"}}; }

enum class OptimizerKind { sgd, adam, adamw };
inline Spellings spellings(OptimizerKind /*tag*/) { return {"optimizer", {"sgd", "adam", "adamw"}}; }

enum class Mode { train, infer };
inline Spellings spellings(Mode /*tag*/) { return {"mode", {"train training", "infer inference eval"}}; }

enum class OptimizerImpl { single, foreach, fused };
inline Spellings spellings(OptimizerImpl /*tag*/) {
  return {"optimizer form", {"single single_tensor for_loop", "foreach multi_tensor", "fused"}};
}

enum class Attention { unfused, fused };
inline Spellings spellings(Attention /*tag*/) {
  return {"attention", {"unfused math eager", "fused flash sdpa"}};
}

// Where each step's batch is copied from.
enum class DataSource { device, pageable, pinned };
inline Spellings spellings(DataSource /*tag*/) {
  return {"data source", {"device gpu", "pageable host", "pinned"}};
}

// The right order of a step's end, and two common mistakes.
enum class LoopOrder { correct, clip_before_unscale, zero_before_step };
inline Spellings spellings(LoopOrder /*tag*/) {
  return {"loop", {"correct right", "clip-before-unscale", "zero-before-step"}};
}

struct StepSettings {
  Precision precision = Precision::fp32;
  Layout layout = Layout::contiguous;
  Switch autotune = Switch::off;
  OptimizerKind optimizer = OptimizerKind::sgd;
  OptimizerImpl optimizer_impl = OptimizerImpl::foreach;
  Switch graph = Switch::off;
  Attention attention = Attention::unfused;
  Mode mode = Mode::train;
  DataSource data = DataSource::device;
  Switch read_loss = Switch::off;
  Switch compile = Switch::off;
  std::vector<std::string> keep_fp32;  // Patterns of the layers that stay in strict FP32.
  LoopOrder loop = LoopOrder::correct;

  auto operator<=>(const StepSettings&) const = default;
};

enum class SubjectKind { workload, pytorch, trace, library };
inline Spellings spellings(SubjectKind /*tag*/) {
  return {"subject", {"workload", "pytorch", "trace", "library"}};
}

// One of the axes that a program gave the library, and a case's value on it.
struct OwnAxis {
  std::string name, value;
  bool is_number = false;

  auto operator<=>(const OwnAxis&) const = default;
};

struct CaseSpec {
  std::string workload;
  Size size = Size::full;
  Index batch = 0;
  int vary_shapes = 1;
  Variables overrides;  // Those of --set that this workload has.
  StepSettings settings;
  // Only a workload has a size, and a trace has no batch or optimizer either.
  SubjectKind subject = SubjectKind::workload;
  // A script's own settings, where they are a case too, and so the baseline. Files do not hold them.
  std::optional<StepSettings> as_written;
  std::vector<OwnAxis> own_axes;
  std::optional<OwnAxis> own_baseline;  // The case with this value, and all else equal, is the baseline.
  bool cold_l2 = false;

  auto operator<=>(const CaseSpec&) const = default;
};

}  // namespace ampbench
