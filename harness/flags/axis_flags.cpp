#include "harness/flags/axis_flags.h"

namespace ampbench {

void AxisFlags::add_to(Command& command, std::ptrdiff_t place, unsigned users) {
  std::map<int, Flag> flags;
  for (const Axis& axis : all_axes()) {
    if ((axis.users & users) != 0) flags[axis.label_place] = {axis.flag(), "LIST", axis.help, &texts_[&axis]};
  }
  for (const auto& entry : flags) command.flags.insert(command.flags.begin() + place++, entry.second);
}

Axes AxisFlags::parsed() const {
  Axes axes;
  for (const auto& [axis, texts] : texts_) axes.values[axis] = axis->parse(texts);
  return axes;
}

std::optional<std::string> AxisFlags::given_beyond(AxisUsers user) const {
  for (const auto& [axis, texts] : texts_) {
    if (!texts.empty() && (axis->users & user) == 0) return axis->flag();
  }
  return std::nullopt;
}

}  // namespace ampbench
