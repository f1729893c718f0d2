// What the name of a range or a call on the host says of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/core/phase.h"

namespace ampbench::timeline {

enum class Role {
  other,
  // Ranges that PyTorch adds.
  step,
  loader,
  autograd,
  optimizer_step,
  zero_grad,
  compile,
  // A range of the user's, or of ours.
  warm_up,
  // Operations.
  matmul,
  math_attention,
  cast,
  unscale,
  update_scale,
  item,
  norm,
  clamp,
  multiply,
  clamp_in_place,
  zero,
  // Calls.
  sync,
  blocking_copy,
  launch,
  allocate,
  release,
  start_up
};

struct HostFacts {
  Role role = Role::other;
  bool is_operation = false;
  std::optional<Phase> label;  // For a range of the user's, or of ours, that names a phase.
};

HostFacts classify_host_name(std::string_view name);

// The same for "Step 3" and "step 12"; empty unless the user seems to mean a whole step.
std::string step_label(std::string_view name);

}  // namespace ampbench::timeline
