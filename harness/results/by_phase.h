// Figures for each phase of a step, in the step's order. The names are Phase's, or a program's own.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "harness/core/phase.h"

namespace ampbench {

template <class Figures>
struct ByPhase {
  using key_type = std::string;
  using mapped_type = Figures;
  using Entry = std::pair<std::string, Figures>;

  std::vector<Entry> entries;

  [[nodiscard]] auto begin() const { return entries.begin(); }
  [[nodiscard]] auto end() const { return entries.end(); }

  [[nodiscard]] const Figures* find(const std::string& name) const {
    const auto found = std::ranges::find(entries, name, &Entry::first);
    return found != entries.end() ? &found->second : nullptr;
  }
  [[nodiscard]] bool contains(Phase phase) const { return find(name_of(phase)) != nullptr; }
  [[nodiscard]] const Figures& at(Phase phase) const {
    if (const Figures* found = find(name_of(phase))) return *found;
    throw std::out_of_range("the step has no " + name_of(phase));
  }

  // A new one goes last.
  Figures& operator[](const std::string& name) {
    const auto found = std::ranges::find(entries, name, &Entry::first);
    return found != entries.end() ? found->second : entries.emplace_back(name, Figures{}).second;
  }
};

}  // namespace ampbench
