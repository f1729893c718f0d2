#include "harness/training/workload/options.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/core/text.h"
#include "harness/training/workload/expression.h"

namespace ampbench {

double* find_variable(Variables& variables, std::string_view name) {
  if (const auto exact = variables.find(std::string(name)); exact != variables.end()) return &exact->second;
  for (auto& [known, value] : variables) {
    if (folded(known) == folded(name)) return &value;
  }
  return nullptr;
}

Options::Options(const Setting& table, Variables variables)
    : table_(&table), variables_(std::move(variables)) {
  if (table.kind != Setting::Kind::table) {
    throw FileError("{}: '{}' must be a table, such as {{ kind = \"...\" }}", table.where, table.key);
  }
}

void Options::fail(std::string_view key, const std::string& message) const {
  throw FileError("{}: {}", has(key) ? table_->find(key)->where : table_->where, message);
}

void Options::allow(const std::string& blank_separated_keys) const {
  const std::vector<std::string> known = split(blank_separated_keys, ' ');
  for (const std::string& key : keys()) {
    if (std::ranges::count(known, key) == 0)
      fail(key, fmt::format("unknown key '{}'{}", key, suggestion(key, known)));
  }
}

const Setting& Options::required(std::string_view key) const {
  if (!has(key)) fail(key, fmt::format("'{}' is missing; add it", key));
  return *table_->find(key);
}

double Options::number_of(const Setting& setting, Bounds bounds, bool whole) const {
  double value = setting.number;
  if (setting.kind == Setting::Kind::text) {
    Variables known = variables_;
    try {
      value = evaluate_expression(setting.text, [&](const std::string& name) {
        if (const double* found = find_variable(known, name)) return *found;
        std::vector<std::string> names;
        for (const auto& entry : known) names.push_back(entry.first);
        throw InputError("unknown variable '{}'{}", name, suggestion(name, names));
      });
    } catch (const InputError& error) {
      throw FileError("{}: in {} = \"{}\": {}", setting.where, setting.key, setting.text, error.what());
    }
  } else if (setting.kind != Setting::Kind::number) {
    throw FileError("{}: '{}' must be a number", setting.where, setting.key);
  }
  const double taken = whole ? std::round(value) : value;
  if (std::abs(taken - value) > 1e-6 || taken < bounds.low || taken > bounds.high) {
    throw FileError("{}: '{}' is {}, and must be a {}number from {} to {}", setting.where, setting.key, value,
                    whole ? "whole " : "", bounds.low, bounds.high);
  }
  return taken;
}

double Options::real(std::string_view key, Bounds bounds, std::optional<double> fallback) const {
  return fallback && !has(key) ? *fallback : number_of(required(key), bounds, /*whole=*/false);
}

Index Options::integer(std::string_view key, Bounds bounds, std::optional<Index> fallback) const {
  return fallback && !has(key) ? *fallback
                               : static_cast<Index>(number_of(required(key), bounds, /*whole=*/true));
}

Shape Options::integers(std::string_view key, Bounds bounds) const {
  if (required(key).kind != Setting::Kind::list) return {integer(key, bounds)};
  Shape values;
  for (const Setting& item : required(key).items)
    values.push_back(static_cast<Index>(number_of(item, bounds, /*whole=*/true)));
  return values;
}

Shape Options::for_each_axis(std::string_view key, std::size_t axes, Bounds bounds,
                             std::optional<Index> fallback) const {
  Shape values = fallback && !has(key) ? Shape{*fallback} : integers(key, bounds);
  if (values.size() == 1) values.resize(axes, Index{values[0]});
  if (values.size() != axes) {
    constexpr std::array kLists{"", " or [height, width]", " or [depth, height, width]"};
    fail(key, fmt::format("'{}' must be one number{}", key, kLists.at(axes - 1)));
  }
  return values;
}

bool Options::flag(std::string_view key, bool fallback) const {
  if (!has(key)) return fallback;
  const Setting& setting = required(key);
  if (setting.kind == Setting::Kind::text) return choice<Switch>(key) == Switch::on;
  if (setting.kind != Setting::Kind::flag) fail(key, fmt::format("'{}' must be true or false", key));
  return setting.number != 0;
}

std::string Options::text(std::string_view key, std::optional<std::string> fallback) const {
  if (fallback && !has(key)) return *fallback;
  if (required(key).kind != Setting::Kind::text) fail(key, fmt::format("'{}' must be text in quotes", key));
  return required(key).text;
}

std::vector<std::string> Options::texts(std::string_view key) const {
  if (required(key).kind != Setting::Kind::list) return {text(key)};
  std::vector<std::string> all;
  for (const Setting& item : required(key).items) {
    if (item.kind != Setting::Kind::text) fail(key, fmt::format("'{}' must hold only text in quotes", key));
    all.push_back(item.text);
  }
  if (all.empty()) fail(key, fmt::format("'{}' is an empty list; give it a name", key));
  return all;
}

Options Options::table(std::string_view key) const {
  static const Setting empty;
  return {has(key) ? required(key) : empty, variables_};
}

std::vector<Options> Options::tables(std::string_view key) const {
  if (required(key).kind != Setting::Kind::list) {
    fail(key, fmt::format("'{0}' must be a list of layers: [[{0}]] with two brackets, or [{{ kind = ... }}]",
                          key));
  }
  std::vector<Options> all;
  for (const Setting& item : required(key).items) all.emplace_back(item, variables_);
  return all;
}

std::vector<std::string> Options::keys() const {
  std::vector<std::string> names;
  for (const Setting& item : table_->items) names.push_back(item.key);
  return names;
}

}  // namespace ampbench
