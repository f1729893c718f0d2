#include "tools/ampbench/commands/keep_flag.h"

#include <set>

#include "harness/core/kept_layers.h"
#include "harness/training/model.h"

namespace ampbench {
Flag keep_flag(FlagTexts& texts) {
  return {"--keep-fp32", "PATTERN", "Compute the layers that match in strict FP32, such as head or '*.attn'",
          &texts};
}

std::vector<std::string> kept_patterns(const FlagTexts& texts) {
  std::set<std::string> patterns;
  for (const std::string& item : list_items("--keep-fp32", texts)) {
    const std::size_t first = item.find_first_not_of(' ');
    if (first != std::string::npos)
      patterns.insert(item.substr(first, item.find_last_not_of(' ') + 1 - first));
  }
  if (patterns.empty() && !texts.empty()) throw InputError("--keep-fp32 is empty; give it a value");
  return {patterns.begin(), patterns.end()};
}

std::vector<std::string> kept_patterns(const FlagTexts& texts, const std::vector<WorkloadSource>& sources,
                                       const WorkloadChoices& choices) {
  std::vector<std::string> patterns = kept_patterns(texts);
  if (patterns.empty()) return {};
  std::vector<std::string> names;
  for (const WorkloadSource& source : sources) {
    const Model model = build_model({read_workload(source, choices)}, {.mode = Mode::infer});
    for (const LayerRecord& layer : model.variants[0].layers) names.push_back(layer.name);
  }
  require_matches(patterns, names);
  return patterns;
}

}  // namespace ampbench
