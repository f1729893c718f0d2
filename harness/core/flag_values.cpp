#include "harness/core/flag_values.h"

#include <algorithm>
#include <cmath>

namespace ampbench {

FlagTexts list_items(const std::string& flag, const FlagTexts& texts) {
  FlagTexts items = split(join(texts, ","), ',');
  if (items.empty() && !texts.empty()) throw InputError("{} is empty; give it a value", flag);
  return items;
}

std::vector<std::size_t> name_list(const std::string& flag, const FlagTexts& texts, const Spellings& names) {
  std::vector<std::size_t> places;
  for (const std::string& item : list_items(flag, texts)) {
    try {
      places.push_back(names.parse(item));
    } catch (const InputError& error) {
      throw InputError("{}: {}", flag, error.what());
    }
  }
  return places;
}

double real_value(const std::string& flag, const std::string& text, Bounds bounds) {
  const auto value = parse_number(text);
  if (!value || *value < bounds.low || *value > bounds.high) {
    throw InputError("{} is '{}', and must be a number from {} to {}", flag, text, bounds.low, bounds.high);
  }
  return *value;
}

Index whole_value(const std::string& flag, const std::string& text, Bounds bounds) {
  const double value = real_value(flag, text, bounds);
  if (value != std::floor(value)) throw InputError("{} is '{}', and must be a whole number", flag, text);
  return static_cast<Index>(value);
}

Variables assignments(const std::string& flag, const FlagTexts& texts) {
  Variables variables;
  for (const std::string& item : list_items(flag, texts)) {
    const std::size_t equals = item.find('=');
    const auto value = equals == std::string::npos ? std::nullopt : parse_number(item.substr(equals + 1));
    if (!value) throw InputError("{} is given '{}', and takes NAME=NUMBER, such as width=512", flag, item);
    const std::string name = join(split(item.substr(0, equals), ' '), "");
    std::erase_if(variables, [&](const auto& entry) { return folded(entry.first) == folded(name); });
    variables[name] = *value;
  }
  return variables;
}

std::vector<Index> whole_list(const std::string& flag, const FlagTexts& texts) {
  std::vector<Index> values;
  for (const std::string& item : list_items(flag, texts))
    values.push_back(whole_value(flag, item, kPositive));
  return values;
}

std::string command_line(const std::vector<std::string>& arguments, const std::string& program) {
  std::string line = shell_word(program);
  for (const std::string& argument : arguments) line += " " + shell_word(argument);
  return line;
}

}  // namespace ampbench
