// The one table of axes. It drives the flags, their completion, the matrix of cases, labels, JSON and CSV.
#pragma once

#include <any>
#include <functional>
#include <span>

#include "harness/results/case_spec.h"

namespace ampbench {

constexpr std::size_t kMostCases = 10000;  // Of one subject.

// What a subject must have for an axis to affect it.
struct SubjectTraits {
  bool has_layouts = false, has_convolutions = false, has_attention = false;
};

// Who takes an axis's flag.
enum AxisUsers : unsigned { kWorkloads = 1, kTraces = 2, kPlans = 4, kBenchmarks = 8, kScripts = 16 };

// A member of CaseSpec, read and written as a number: itself, or its enumerator's place.
struct AxisField {
  template <class Enum>
  AxisField(Enum StepSettings::*setting)
      : member(setting),
        names(spellings(Enum{})),
        get([setting](const CaseSpec& spec) { return static_cast<Index>(spec.settings.*setting); }),
        set([setting](CaseSpec& spec, Index value) { spec.settings.*setting = static_cast<Enum>(value); }) {}
  AxisField(Index CaseSpec::*number)
      : member(number),
        get([number](const CaseSpec& spec) { return spec.*number; }),
        set([number](CaseSpec& spec, Index value) { spec.*number = value; }) {}

  std::any member;
  std::optional<Spellings> names;  // None for a number.
  std::function<Index(const CaseSpec&)> get;
  std::function<void(CaseSpec&, Index)> set;
};

struct Axis {
  const char* name;  // In JSON and CSV. The flag has dashes for its underscores.
  AxisField field;
  const char* help;
  unsigned users;
  std::vector<const char*> words;  // Each value's word in a label, where that is not its name.
  int label_place;                 // A label has its words in this order.
  int nesting;                     // The lowest varies slowest.
  bool SubjectTraits::*needs = nullptr;
  bool training_only = false;

  // False where the subject has no value on it.
  [[nodiscard]] bool describes(const CaseSpec& spec) const {
    if (spec.subject == SubjectKind::library) return false;
    return spec.subject != SubjectKind::pytorch || (users & kScripts) != 0 || !field.names;
  }
  [[nodiscard]] std::string flag() const;
  [[nodiscard]] std::string text(Index value) const;
  [[nodiscard]] std::vector<Index> parse(const FlagTexts& texts) const;  // Throws InputError.
};

// In the order of the files' fields.
std::span<const Axis> all_axes();

template <class Member>
const Axis& axis_of(Member member) {
  for (const Axis& axis : all_axes()) {
    const auto* own = std::any_cast<Member>(&axis.field.member);
    if (own != nullptr && *own == member) return axis;
  }
  throw std::logic_error("the table of axes lacks a row");
}

// What was asked for. An axis with no values stays at its default, or at the subject's own choice.
struct Axes {
  Size size = Size::full;
  Variables overrides;
  int vary_shapes = 1;
  std::vector<std::string> keep_fp32;
  std::map<const Axis*, std::vector<Index>> values;

  template <class T, class Owner>
  Axes& choose(T Owner::*member, const std::vector<T>& chosen) {
    std::vector<Index>& list = values[&axis_of(member)] = {};
    for (const T value : chosen) list.push_back(static_cast<Index>(value));
    return *this;
  }

  [[nodiscard]] std::vector<Index> chosen(const Axis& axis) const;
  template <class T, class Owner>
  [[nodiscard]] std::vector<T> chosen(T Owner::*member) const {
    std::vector<T> list;
    for (const Index value : chosen(axis_of(member))) list.push_back(static_cast<T>(value));
    return list;
  }
};

// The product of the chosen values, from `first` on, so that cases which differ only in precision are
// neighbours. An axis that cannot affect the subject adds no cases, and none comes twice.
std::vector<CaseSpec> case_matrix(const CaseSpec& first, const Axes& axes, const SubjectTraits& traits);

}  // namespace ampbench
