#include "harness/results/groups.h"

#include <algorithm>

#include "harness/core/text.h"

namespace ampbench {
namespace {

// The size, and each setting that all of the cases share and that is not a default.
std::string shared_details(const std::vector<CaseSpec>& specs) {
  std::vector<std::string> parts{size_text(specs[0])};
  for (const std::string& word : shared_words(specs)) parts.push_back(word);
  return join(parts, ", ");
}

std::string script_details(const WorkloadGroup& group, const std::vector<CaseSpec>& specs) {
  const auto described = std::ranges::find_if(
      group.cases, [](const LabelledCase& entry) { return entry.result->script.has_value(); });
  if (described == group.cases.end()) return shared_details(specs);
  const ScriptDetails& script = *described->result->script;
  std::vector<std::string> parts{"written in " + script.own_precision,
                                 with_commas(described->result->parameters) + " parameters"};
  parts.insert(parts.end(), script.optimizers.begin(), script.optimizers.end());
  for (const std::string& word : shared_words(specs))
    parts.push_back(word == "single" ? "foreach=False" : word);
  if (script.backward_passes > 1)
    parts.push_back(fmt::format("{} backward passes a step", script.backward_passes));
  if (script.ranks > 1) parts.push_back(fmt::format("{} ranks", script.ranks));
  if (const auto& kept = specs.back().settings.keep_fp32; !kept.empty())
    parts.push_back(join(kept, " and ") + " kept in FP32");
  return join(parts, ", ");
}

}  // namespace

std::string size_text(const CaseSpec& spec) {
  if (spec.subject == SubjectKind::pytorch) return "your own PyTorch code";
  if (spec.subject == SubjectKind::library)
    return spec.cold_l2 ? "your own code, with a cold L2 cache" : "your own code";
  std::string text = name_of(spec.size) + " size";
  for (const auto& [name, value] : spec.overrides) text += fmt::format(", {}={}", name, value);
  if (!spec.settings.keep_fp32.empty())
    text += ", " + join(spec.settings.keep_fp32, " and ") + " kept in FP32";
  return spec.vary_shapes > 1 ? text + fmt::format(", {} input sizes", spec.vary_shapes) : text;
}

// From the entry backwards, since FP32 comes just before its twins and a group may have thousands.
const CaseResult* fp32_twin(const WorkloadGroup& group, const LabelledCase& entry) {
  CaseSpec spec = entry.result->spec;
  spec.settings.precision = Precision::fp32;
  const std::size_t count = group.cases.size();
  const auto place = static_cast<std::size_t>(std::distance(group.cases.data(), &entry));
  for (std::size_t back = 0; back < count; ++back) {
    const CaseResult* other = group.cases[(place + count - back) % count].result;
    if (other->spec == spec) return other;
  }
  return nullptr;
}

std::vector<std::string> phases_in(const WorkloadGroup& group) {
  std::vector<std::string> names;
  for (const LabelledCase& entry : group.cases) {
    if (!entry.result->timing || !entry.result->timing->phases) continue;
    // One that only this case has goes after the phase that it follows here.
    auto place = names.begin();
    for (const auto& phase : *entry.result->timing->phases) {
      const auto known = std::ranges::find(names, phase.first);
      place = std::next(known != names.end() ? known : names.insert(place, phase.first));
    }
  }
  return names;
}

std::string scale_text(const CaseSpec& spec) {
  if (spec.subject != SubjectKind::library) return fmt::format("batch {}", spec.batch);
  std::vector<std::string> words;
  for (const OwnAxis& axis : spec.own_axes) {
    if (!spec.own_baseline || axis.name != spec.own_baseline->name) words.push_back(own_axis_word(axis));
  }
  return join(words, " ");
}

std::string model_key(const CaseResult& result) {
  return fmt::format("{}\n{}\n{}{}", result.spec.workload, size_text(result.spec), result.parameters,
                     result.replay_digest);
}

std::vector<WorkloadGroup> group_by_workload(const Results& results) {
  std::vector<WorkloadGroup> groups;
  std::map<std::string, std::size_t> places;
  for (const CaseResult& result : results.cases) {
    // Not by parameters, which a case that died early may lack.
    const auto [place, is_new] =
        places.emplace(result.spec.workload + "\n" + size_text(result.spec), groups.size());
    if (is_new) groups.push_back({result.spec.workload});
    groups[place->second].cases.push_back({"", &result});
  }
  for (WorkloadGroup& group : groups) {
    std::vector<CaseSpec> specs;
    for (const LabelledCase& entry : group.cases) specs.push_back(entry.result->spec);
    const std::vector<std::string> labels = case_labels(specs);
    for (std::size_t i = 0; i < labels.size(); ++i) group.cases[i].label = labels[i];
    const Index parameters = group.cases[0].result->parameters;
    group.details = shared_details(specs) + ", " + with_commas(parameters) + " parameters";
    if (specs[0].subject == SubjectKind::pytorch) group.details = script_details(group, specs);
    if (specs[0].subject == SubjectKind::library) group.details = shared_details(specs);
    if (specs[0].subject == SubjectKind::trace)
      group.details =
          "a step is the sum of the trace's matmuls, convolutions and attention, each times its count: no "
          "casts, other "
          "layers or launch latency";
  }
  return groups;
}

}  // namespace ampbench
