#include "tools/ampbench/commands/fail_on.h"

#include <algorithm>

#include "harness/core/error.h"
#include "harness/core/text.h"

namespace ampbench {

Flag fail_on_flag(std::string& list) {
  return {"--fail-on", "CAUSE,...", "Exit with 1 if one of these causes is found", &list};
}

FailOn::FailOn(std::string_view list, const std::function<bool(Cause)>& is_looked_for) {
  std::vector<std::string> names;
  for (const CauseTraits& traits : all_causes()) names.emplace_back(traits.name);
  for (const std::string& given : split(list, ',')) {
    const auto found = std::ranges::find(names, folded(given), folded);
    if (found == names.end())
      throw InputError("--fail-on: there is no cause '{}'{}", given, suggestion(given, names));
    const Cause cause = cause_named(*found)->cause;
    if (!is_looked_for(cause))
      fmt::print(stderr, "ampbench: warning: --fail-on: this command never finds {}, so that cannot fail\n",
                 *found);
    if (std::ranges::count(causes_, cause) == 0) causes_.push_back(cause);
  }
}

int FailOn::exit_code(std::span<const Finding> findings) const {
  std::vector<std::string> names;
  for (const Cause cause : causes_) {
    if (std::ranges::any_of(findings, [&](const Finding& finding) { return is_cause(finding, cause); }))
      names.emplace_back(traits_of(cause).name);
  }
  if (names.empty()) return kDone;
  fmt::print(stderr, "ampbench: failing on {}\n", join(names, ", "));
  return kFailed;
}

}  // namespace ampbench
