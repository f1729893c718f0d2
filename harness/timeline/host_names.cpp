#include "harness/timeline/host_names.h"

#include <map>

#include "harness/core/text.h"
#include "harness/timeline/kernel_names.h"

namespace ampbench::timeline {
namespace {

Role operation_role(std::string_view name) {
  using enum Role;
  static const std::map<std::string, Role, std::less<>> roles = [] {
    std::map<std::string, Role, std::less<>> all;
    const auto add = [&](Role role, std::string_view names) {
      for (const std::string& one : split(names, ' ')) all[one] = role;
    };
    add(matmul,
        "mm addmm addmm_ bmm baddbmm baddbmm_ addbmm mv addmv _addmm_activation _scaled_mm _cudnn_rnn "
        "_cudnn_rnn_backward miopen_rnn miopen_rnn_backward mkldnn_rnn_layer mkldnn_rnn_layer_backward");
    add(matmul, "_int_mm _grouped_mm _scaled_grouped_mm _scaled_mm_v2");
    add(math_attention, "_scaled_dot_product_attention_math");
    add(cast, "_to_copy");
    add(unscale, "_amp_foreach_non_finite_check_and_unscale_ _amp_non_finite_check_and_unscale_");
    add(update_scale, "_amp_update_scale_ _amp_update_scale");
    add(item, "item _local_scalar_dense is_nonzero");
    add(norm, "norm _foreach_norm linalg_vector_norm");
    add(clamp, "clamp clamp_max");
    add(multiply, "mul_ _foreach_mul_");
    add(clamp_in_place, "clamp_ _foreach_clamp_min_ _foreach_clamp_max_");
    add(zero, "zero_ _foreach_zero_");
    return all;
  }();
  if (const auto found = roles.find(name); found != roles.end()) return found->second;
  if (name == "_convolution_mode") return other;  // It turns padding="same" into numbers, and then convolves.
  const bool fused_attention = name.starts_with("_scaled_dot_product_") && !name.ends_with("_math");
  return fused_attention || holds_any(name, {"convolution", "conv_depthwise"}) ? matmul : other;
}

Role call_role(std::string_view name) {
  if (name.ends_with("Synchronize")) return Role::sync;
  if (name == "cudaMemcpy" || name == "hipMemcpy" || name == "hipMemcpyWithStream")
    return Role::blocking_copy;
  if (name.ends_with("Async")) return Role::other;
  if (holds_any(name, {"Malloc", "HostAlloc", "MemAlloc", "MemCreate"})) return Role::allocate;
  if (holds_any(name, {"Free", "MemUnmap"})) return Role::release;
  if (holds_any(name, {"ModuleLoad", "LibraryLoad", "CtxCreate", "CtxRetain", "GraphInstantiate"}))
    return Role::start_up;
  return holds_any(name, {"Launch"}) && !holds_any(name, {"HostFunc"}) ? Role::launch : Role::other;
}

// Old files have only the node's own name, such as AddmmBackward or ReluBackward1.
bool is_autograd_node(std::string_view name) {
  if (name.starts_with("autograd::engine::") || name.starts_with("torch::autograd::")) return true;
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.ends_with("Backward") && stem != "Backward" && !holds_any(stem, {" ", "Forward"});
}

std::optional<Phase> labelled_phase(std::string_view name) {
  if (name.starts_with("layer ")) return std::nullopt;
  const std::string plain = folded(name);
  // Whole names only, since a model may be called CLIP.
  for (const Phase phase : {Phase::input, Phase::scaler, Phase::clip, Phase::loss_read}) {
    if (plain == folded(name_of(phase))) return phase;
  }
  const bool forward = holds_any(plain, {"forward", "fwd"});
  const bool backward = holds_any(plain, {"backward", "bwd"});
  if (forward != backward) return forward ? Phase::forward : Phase::backward;
  if (holds_any(plain, {"optimizer", "optim.step", "opt.step"})) return Phase::optimizer;
  if (plain == "data" ||
      holds_any(plain, {"dataload", "datatodevice", "loaddata", "loadbatch", "getbatch", "nextbatch"}))
    return Phase::input;
  return std::nullopt;
}

}  // namespace

HostFacts classify_host_name(std::string_view name) {
  if (name.starts_with("aten::")) return {.role = operation_role(name.substr(6)), .is_operation = true};
  if (name.starts_with("ProfilerStep#")) return {Role::step};
  if (name.starts_with("enumerate(DataLoader)#")) return {Role::loader};
  if (name.starts_with("Optimizer.step#")) return {Role::optimizer_step};
  if (name.starts_with("Optimizer.zero_grad#")) return {Role::zero_grad};
  if (name.ends_with("(dynamo_timed)") || name == "entire_frame_compile" || name == "backend_compile")
    return {Role::compile};
  if (is_autograd_node(name)) return {Role::autograd};
  if ((name.starts_with("cu") || name.starts_with("hip")) && call_role(name) != Role::other)
    return {call_role(name)};
  // Another library's operation, such as c10d::allreduce_.
  if (holds_any(name, {"::"})) return {Role::other, !holds_any(name, {" "})};
  const bool warms_up =
      holds_any(folded(name), {"warmup"}) && !holds_any(folded(name), {"after", "post", "sched"});
  return {.role = warms_up ? Role::warm_up : Role::other, .label = labelled_phase(name)};
}

std::string step_label(std::string_view name) {
  std::string plain = folded(name);
  std::erase_if(plain, [](char letter) { return letter >= '0' && letter <= '9'; });
  const bool whole_step =
      holds_any(plain, {"step", "iter", "batch"}) &&
      !holds_any(plain, {"::", "opt", "norm", "load", "getbatch", "nextbatch", "sched", "scaler"});
  return whole_step && !name.starts_with("layer ") ? plain : "";
}

}  // namespace ampbench::timeline
