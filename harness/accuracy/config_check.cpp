#include "harness/accuracy/config_check.h"

#include <set>

#include "harness/accuracy/subject.h"

namespace ampbench::accuracy {
namespace {

// GELU's approximations count as one, and a name that we do not know as none.
std::string activation_family(std::string_view name) {
  if (name.starts_with("gelu")) return "GELU";
  if (name == "silu" || name == "swish") return "SiLU";
  return name == "relu" ? "ReLU" : "";
}

std::string activation_family(ActivationKind kind) {
  switch (kind) {
    case ActivationKind::relu:
    case ActivationKind::relu6:
      return "ReLU";
    case ActivationKind::gelu:
    case ActivationKind::gelu_tanh:
      return "GELU";
    case ActivationKind::silu:
      break;
  }
  return "SiLU";
}

std::set<std::string> activations_of(const Workload& workload) {
  const Model model = build_model({workload}, {.mode = Mode::infer});
  std::set<std::string> families;
  for (const Op* op : model.ops()) {
    if (const auto* activation = std::get_if<Activation>(op))
      families.insert(activation_family(activation->kind));
    if (std::holds_alternative<SwiGlu>(*op)) families.insert(activation_family(ActivationKind::silu));
  }
  return families;
}

}  // namespace

std::vector<std::string> differences_from(const ModelConfig& config, const Workload& workload) {
  const Variables& variables = workload.root.variables();
  const auto differs = [&](const std::optional<double>& stated, const char* variable) {
    return stated && variables.contains(variable) && *stated != variables.at(variable);
  };
  if (differs(config.width, "width")) return {};  // A folder may hold another model's weights too.
  if (differs(config.heads, "heads")) {
    throw InputError(
        "the config.json beside it has {0} attention heads, and the workload {1}; pass --set heads={0}",
        config.heads.value_or(0), variables.at("heads"));
  }
  std::vector<std::string> differences;
  if (differs(config.layers, "layers"))
    differences.push_back(
        fmt::format("{} layers, and the workload {}", config.layers.value_or(0), variables.at("layers")));
  const std::string theirs = activation_family(config.activation);
  if (theirs.empty()) return differences;
  const std::set<std::string> ours = activations_of(workload);
  if (!ours.empty() && !ours.contains(theirs))
    differences.push_back(fmt::format("{}, and the workload {}", theirs, *ours.begin()));
  return differences;
}

}  // namespace ampbench::accuracy
