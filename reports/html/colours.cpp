#include "reports/html/colours.h"

#include <fmt/format.h>

namespace ampbench::html {

std::string case_colour(const CaseSpec& spec) {
  return spec.subject == SubjectKind::library ? "untyped" : name_of(spec.settings.precision);
}

std::string arithmetic_colour(timeline::Arithmetic type) {
  return type == timeline::Arithmetic::other || type == timeline::Arithmetic::unknown ? "untyped"
                                                                                      : name_of(type);
}

std::string phase_colour(SubjectKind subject, const std::string& name, std::size_t place) {
  constexpr std::size_t kOwnColours = 8;  // Later phases have them again, hatched.
  for (std::size_t i = 0; i < kPhaseCount && subject != SubjectKind::library; ++i) {
    if (name == name_of(static_cast<Phase>(i))) return name_of(static_cast<Phase>(i));
  }
  return fmt::format("own-{}{}", place % kOwnColours, place >= kOwnColours ? " hatched" : "");
}

}  // namespace ampbench::html
