#include "harness/subjects/library/definition.h"

#include <algorithm>
#include <set>

#include "harness/results/axes.h"

namespace ampbench {
namespace library {
namespace {

bool is_flag_name(const std::string& name) {
  const auto fits = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, fits);
}

// Any whole number will do, but the function knows only the texts that it listed.
std::string chosen_value(const AxisValues& axis, const std::string& item) {
  constexpr double kLargestExact = 9007199254740992;
  if (axis.is_number) return std::to_string(whole_value(axis.flag(), item, {-kLargestExact, kLargestExact}));
  auto known = std::ranges::find(axis.values, item);
  if (known == axis.values.end()) known = std::ranges::find(axis.values, folded(item), folded);
  if (known == axis.values.end())
    throw InputError("{}: unknown value '{}'{}", axis.flag(), item, suggestion(item, axis.values));
  return *known;
}

std::vector<std::string> chosen_values(const AxisValues& axis, const FlagTexts& given) {
  std::vector<std::string> values;
  FlagTexts items = given.empty() ? axis.values : FlagTexts();
  for (const std::string& text : given) {
    // A listed value may hold a comma itself.
    const bool is_listed = std::ranges::count(axis.values, text) > 0;
    std::ranges::copy(is_listed ? FlagTexts{text} : list_items(axis.flag(), {text}),
                      std::back_inserter(items));
  }
  for (const std::string& item : items) {
    const std::string value = given.empty() ? item : chosen_value(axis, item);
    if (std::ranges::count(values, value) == 0) values.push_back(value);
  }
  return values;
}

}  // namespace

std::string AxisValues::flag() const {
  std::string text = "--" + name;
  std::ranges::replace(text, '_', '-');
  return text;
}

void Definition::check() const {
  if (name.empty() || !function) throw InputError("a Benchmark needs a name and a function");
  std::set<std::string> flags;
  std::vector<std::string> names;
  for (const AxisValues& axis : axes) {
    if (!is_flag_name(axis.name))
      throw InputError("{}: the axis '{}' becomes a flag, so name it with ASCII letters, digits and '_'",
                       name, axis.name);
    if (!flags.insert(axis.flag()).second) throw InputError("{} has two axes named '{}'", name, axis.name);
    if (axis.values.empty() || std::ranges::count(axis.values, "") > 0)
      throw InputError("{}: the axis '{}' needs at least one value, and no empty one", name, axis.name);
    names.push_back(axis.name);
  }
  if (!compared_axis.empty() && std::ranges::count(names, compared_axis) == 0)
    throw InputError("{}: compare_along names no axis '{}'{}", name, compared_axis,
                     suggestion(compared_axis, names));
}

std::vector<CaseSpec> Definition::cases(const std::map<std::string, FlagTexts>& given) const {
  // The compared axis varies fastest, so that a case and its baseline are in memory together.
  std::vector<AxisValues> nested = axes;
  std::ranges::stable_partition(nested, [&](const AxisValues& axis) { return axis.name != compared_axis; });
  std::vector<CaseSpec> all{{.workload = name, .subject = SubjectKind::library}};
  for (const AxisValues& axis : nested) {
    const std::vector<std::string> values = chosen_values(axis, given.at(axis.flag()));
    if (all.size() * values.size() > kMostCases)
      throw InputError("{} has more than {} cases; shorten the lists", name, kMostCases);
    std::vector<CaseSpec> product;
    for (CaseSpec spec : all) {
      if (axis.name == compared_axis) spec.own_baseline = {axis.name, values[0], axis.is_number};
      for (const std::string& value : values)
        product.emplace_back(spec).own_axes.push_back({axis.name, value, axis.is_number});
    }
    all = std::move(product);
  }
  return all;
}

}  // namespace library

namespace {

// Copies of a Benchmark share their definition until one is changed.
library::Definition& to_change(std::shared_ptr<const library::Definition>& definition) {
  const auto copy = std::make_shared<library::Definition>(*definition);
  definition = copy;
  return *copy;
}

}  // namespace

Benchmark::Benchmark(std::string name, std::function<void(State&)> function)
    : definition_(std::make_shared<library::Definition>(
          library::Definition{.name = std::move(name), .function = std::move(function)})) {}

Benchmark& Benchmark::axis(std::string name, const std::vector<std::int64_t>& numbers) {
  library::AxisValues added{.name = std::move(name), .is_number = true};
  for (const std::int64_t number : numbers) added.values.push_back(std::to_string(number));
  to_change(definition_).axes.push_back(std::move(added));
  return *this;
}

Benchmark& Benchmark::text_axis(std::string name, const std::vector<std::string>& texts) {
  to_change(definition_).axes.push_back({.name = std::move(name), .values = texts});
  return *this;
}

Benchmark& Benchmark::compare_along(std::string axis) {
  to_change(definition_).compared_axis = std::move(axis);
  return *this;
}

}  // namespace ampbench
