#include "tools/ampbench/commands/keep_flag.h"

#include <algorithm>
#include <set>

#include "harness/core/kept_layers.h"
#include "harness/training/model.h"

namespace ampbench {
namespace {

// A model has too many layers to list, so this gives those that share the most with the pattern.
std::string nearest_layers(const std::string& pattern, std::vector<std::string> names) {
  constexpr std::size_t kMostListed = 12;
  const auto shared_pairs = [wanted = folded(pattern)](const std::string& name) {
    int count = 0;
    for (std::size_t i = 0; i + 1 < wanted.size(); ++i)
      count += folded(name).find(wanted.substr(i, 2)) != std::string::npos ? 1 : 0;
    return count;
  };
  if (names.size() <= kMostListed) return suggestion(pattern, names);
  std::ranges::stable_sort(names, std::greater(), shared_pairs);
  names.resize(kMostListed / 2);
  return "; the nearest names are " + join(names, ", ") + ", and * matches any part of a name";
}

}  // namespace

Flag keep_flag(FlagTexts& texts) {
  return {"--keep-fp32", "PATTERN", "Compute the layers that match in strict FP32, such as head or '*.attn'",
          &texts};
}

std::vector<std::string> kept_patterns(const FlagTexts& texts, const std::vector<WorkloadSource>& sources,
                                       const WorkloadChoices& choices) {
  std::set<std::string> patterns;
  for (const std::string& item : list_items("--keep-fp32", texts)) {
    const std::size_t first = item.find_first_not_of(' ');
    if (first != std::string::npos)
      patterns.insert(item.substr(first, item.find_last_not_of(' ') + 1 - first));
  }
  if (texts.empty()) return {};
  if (patterns.empty()) throw InputError("--keep-fp32 is empty; give it a value");
  std::vector<std::string> names;
  for (const WorkloadSource& source : sources) {
    const Model model = build_model({read_workload(source, choices)}, {.mode = Mode::infer});
    for (const LayerRecord& layer : model.variants[0].layers) names.push_back(layer.name);
  }
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return pattern_covers(pattern, name); }))
      throw InputError("--keep-fp32: no layer matches '{}'{}", pattern, nearest_layers(pattern, names));
  }
  return {patterns.begin(), patterns.end()};
}

}  // namespace ampbench
