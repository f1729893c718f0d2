#include "harness/subjects/pytorch/types_check.h"

#include <set>

#include "harness/core/text.h"

namespace ampbench::pytorch {

std::map<std::string, std::string> with_tf32_named(std::map<std::string, std::string> types,
                                                   Precision precision, const ScriptFacts& facts) {
  if (!facts.has_units_for(Precision::tf32)) return types;
  std::set<std::string> in_cudnn(facts.convolutions.begin(), facts.convolutions.end());
  in_cudnn.insert(facts.recurrent.begin(), facts.recurrent.end());
  const bool scripts_own = precision == Precision::as_is || autocast_type(precision) != DType::f32;
  const bool in_matmul = scripts_own ? facts.matmul_tf32 : matmul_math(precision) == Math::tf32;
  const bool in_convolutions = scripts_own ? facts.cudnn_tf32 : cudnn_math(precision) == Math::tf32;
  for (auto& [name, type] : types) {
    if (type == "fp32" && (in_cudnn.contains(name) ? in_convolutions : in_matmul)) type = "tf32";
  }
  return types;
}

std::optional<std::string> check_types(const std::map<std::string, double>& shares, Precision precision,
                                       const char* of_what) {
  if (precision == Precision::as_is) return std::nullopt;
  const bool is_wide = autocast_type(precision) == DType::f32;
  double total = 0;
  double missed = 0;
  std::vector<std::string> others;
  for (const auto& [type, share] : shares) {
    total += share;
    if (share <= 0 || (is_wide ? type == "fp32" || type == "tf32" : type == name_of(precision))) continue;
    missed += share;
    others.push_back(type);
  }
  if (missed <= 0.01 * total) return std::nullopt;
  if (missed >= total) {
    throw Unsupported(
        "nothing ran in {}, but all in {}: the script casts by hand, or holds its model in "
        "autocast(enabled=False)",
        name_of(precision), join(others, " and "));
  }
  return fmt::format("{:.0f}% of {} ran in {}, so this is {} only in part", 100 * missed / total, of_what,
                     join(others, " and "), name_of(precision));
}

}  // namespace ampbench::pytorch
