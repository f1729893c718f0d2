#include "harness/training/workload/workload.h"

#include <algorithm>

#include "harness/core/files.h"
#include "harness/core/text.h"

namespace ampbench {
namespace {

constexpr Bounds kAnyNumber{-1e18, 1e18};
constexpr std::size_t kLargestFile = 1 << 20;
constexpr std::size_t kMostVariables = 256;

// The table that gives each variable its value: the size's, or else the file's own.
std::map<std::string, Options> variable_sources(const Options& root, Size size) {
  std::map<std::string, Options> sources{{"batch", root}};
  std::vector<std::string> names = root.table("variables").keys();
  if (names.size() > kMostVariables)
    root.fail("variables", fmt::format("more than {} variables", kMostVariables));
  for (const std::string& name : names) sources.insert_or_assign(name, root.table("variables"));
  names.emplace_back("batch");
  const Options sizes = root.table("sizes");
  sizes.allow("full small tiny");
  for (const std::string& name : sizes.keys()) sizes.table(name).allow(join(names, " "));
  const Options chosen = sizes.table(name_of(size));
  for (const std::string& name : chosen.keys()) sources.insert_or_assign(name, chosen);
  return sources;
}

// Variables may use each other in any order, so go round until all are known or none can be.
Variables settle_variables(const Options& root, Size size, Variables overrides) {
  auto pending = variable_sources(root, size);
  Variables known;
  while (!pending.empty()) {
    std::string failure;
    const std::size_t settled = std::erase_if(pending, [&](const auto& entry) {
      const auto& [name, table] = entry;
      try {
        const double* given = find_variable(overrides, name);
        known.emplace(name, given != nullptr ? *given : table.with(known).real(name, kAnyNumber));
      } catch (const FileError& error) {
        failure = error.what();
      }
      return known.contains(name);
    });
    if (settled == 0) throw FileError("{}", failure);
  }
  return known;
}

Variables choose_variables(const Options& root, const WorkloadChoices& choices) {
  Variables overrides = choices.overrides;
  if (choices.batch > 0) overrides["batch"] = static_cast<double>(choices.batch);
  Variables variables = settle_variables(root, choices.size, overrides);
  const Options vary = root.with(variables).table("vary");
  vary.allow("variable step");
  const std::string varied = vary.text("variable", "batch");
  const double* start = find_variable(variables, varied);
  if (start == nullptr)
    vary.fail("variable", fmt::format("'{}' is not among the variables; add it there", varied));
  const Index rise = choices.variant * vary.integer("step", kPositive, 1);
  if (rise == 0) return variables;
  std::erase_if(overrides, [&](const auto& entry) { return folded(entry.first) == folded(varied); });
  overrides[varied] = *start + static_cast<double>(rise);
  return settle_variables(root, choices.size, overrides);
}

OptimizerSettings read_optimizer(const Options& root) {
  if (!root.has("optimizer"))
    root.fail("", "'optimizer' is missing; add optimizer = { kind = \"sgd\", lr = 1e-3 }");
  const Options options = root.table("optimizer");
  options.allow("kind lr momentum weight_decay beta1 beta2 eps");
  OptimizerSettings settings{options.choice<OptimizerKind>("kind")};
  options.allow(settings.kind == OptimizerKind::sgd ? "kind lr momentum weight_decay"
                                                    : "kind lr weight_decay beta1 beta2 eps");
  settings.lr = options.real("lr", {}, settings.lr);
  settings.momentum = options.real("momentum", kFraction, 0);
  settings.weight_decay = options.real("weight_decay", {}, settings.weight_decay);
  settings.beta1 = options.real("beta1", kFraction, settings.beta1);
  settings.beta2 = options.real("beta2", kFraction, settings.beta2);
  settings.eps = options.real("eps", {}, settings.eps);
  return settings;
}

std::string file_stem(const std::string& file) { return std::filesystem::path(file).stem().string(); }

}  // namespace

OptimizerSettings OptimizerSettings::as(OptimizerKind other) const {
  if (other == kind) return *this;
  OptimizerSettings changed{other};
  if (kind != OptimizerKind::sgd && other != OptimizerKind::sgd) changed.lr = lr;
  return changed;
}

Workload read_workload(const WorkloadSource& source, const WorkloadChoices& choices) {
  const auto document = std::make_shared<const Setting>(parse_toml(source.text, source.file));
  const Options bare(*document, {});
  bare.allow(
      "name description batch input loss optimizer clip read_loss variables sizes vary layer block tensors");
  const Options root = bare.with(choose_variables(bare, choices));
  Workload workload{.document = document,
                    .root = root,
                    .name = root.text("name", file_stem(source.file)),
                    .description = root.text("description", "")};
  const double batch = root.variables().at("batch");
  workload.batch = static_cast<Index>(std::clamp(batch, 0.0, kPositive.high));
  if (workload.batch < 1 || static_cast<double>(workload.batch) != batch) {
    root.fail("batch",
              fmt::format("the batch is {}, and must be a whole number from 1 to {}", batch, kMaxElements));
  }
  workload.input = root.integers("input", kPositive);
  if (workload.input.empty() || workload.input.size() > 4) {
    root.fail("input", "'input' must have one to four axes, without the batch");
  }
  workload.loss = root.choice<LossKind>("loss");
  workload.optimizer = read_optimizer(root);
  workload.clip = root.real("clip", {1e-12, 1e12}, 0);
  workload.read_loss = root.flag("read_loss", /*fallback=*/false);
  return workload;
}

WorkloadSource find_workload(const std::string& name) {
  std::vector<std::string> names;
  for (const WorkloadSource& source : builtin_workloads()) {
    names.push_back(file_stem(source.file));
    if (folded(names.back()) == folded(name)) return source;
  }
  std::error_code ignored;
  if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name, ignored)) {
    throw InputError("unknown workload '{}'{}, or a TOML file", name, suggestion(name, names));
  }
  return {name, read_file(name, kLargestFile)};
}

}  // namespace ampbench
