#include "harness/results/labels.h"

#include <algorithm>
#include <set>

#include "harness/results/axes.h"

namespace ampbench {
namespace {

// Empty where the axis is at a default that needs no word.
std::string axis_word(const Axis& axis, const CaseSpec& spec) {
  const Index value = axis.field.get(spec);
  if (!axis.describes(spec) || (axis.training_only && spec.settings.mode != Mode::train)) return "";
  if (!axis.field.names) return fmt::format("{} {}", axis.name, value);
  return axis.words.empty() ? axis.text(value) : axis.words.at(value);
}

// All but the precision, which every label starts with.
std::vector<std::string> axis_words(const CaseSpec& spec) {
  std::vector<std::string> words(all_axes().size());
  for (const Axis& axis : all_axes()) words.at(axis.label_place) = axis_word(axis, spec);
  words.erase(words.begin());
  for (const OwnAxis& axis : spec.own_axes) words.push_back(own_axis_word(axis));
  return words;
}

// The words that each axis has among the siblings of one mode. Inference has no optimizer, which is no reason
// to name every training case's.
class AxisWords {
 public:
  explicit AxisWords(const std::vector<CaseSpec>& siblings) {
    for (const CaseSpec& sibling : siblings) {
      const std::vector<std::string> words = axis_words(sibling);
      auto& seen = by_mode_[sibling.settings.mode];
      seen.resize(std::max(seen.size(), words.size()));
      for (std::size_t axis = 0; axis < words.size(); ++axis) seen[axis].insert(words[axis]);
    }
  }

  [[nodiscard]] std::string label(const CaseSpec& spec) const {
    const std::vector<std::string> words = axis_words(spec);
    const auto same_mode = by_mode_.find(spec.settings.mode);
    std::vector<std::string> parts;
    if (spec.subject != SubjectKind::library) parts.push_back(name_of(spec.settings.precision));
    for (std::size_t axis = 0; axis < words.size() && same_mode != by_mode_.end(); ++axis) {
      const bool differs = words[axis] == "infer" ? by_mode_.size() > 1 : same_mode->second[axis].size() > 1;
      if (differs && !words[axis].empty()) parts.push_back(words[axis]);
    }
    return parts.empty() ? spec.workload : join(parts, " ");
  }

 private:
  std::map<Mode, std::vector<std::set<std::string>>> by_mode_;
};

}  // namespace

std::string own_axis_word(const OwnAxis& axis) {
  return axis.is_number ? axis.name + "=" + axis.value : axis.value;
}

std::vector<std::string> shared_words(const std::vector<CaseSpec>& siblings) {
  std::vector<std::string> words = axis_words(siblings.at(0));
  std::erase_if(words, [&](const std::string& word) {
    const auto lacks = [&](const CaseSpec& sibling) {
      return std::ranges::count(axis_words(sibling), word) == 0;
    };
    return word.empty() || word == "nchw" || std::ranges::any_of(siblings, lacks);
  });
  return words;
}

std::string case_label(const CaseSpec& spec, const std::vector<CaseSpec>& siblings) {
  return AxisWords(siblings).label(spec);
}

std::vector<std::string> case_labels(const std::vector<CaseSpec>& siblings) {
  const AxisWords words(siblings);
  std::vector<std::string> labels;
  for (const CaseSpec& spec : siblings) labels.push_back(words.label(spec));
  return labels;
}

}  // namespace ampbench
