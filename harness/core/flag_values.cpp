#include "harness/core/flag_values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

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

namespace {

bool names_a_secret(std::string_view name) {
  const std::string last_word = folded(name.substr(name.find_last_of("-_.") + 1));
  return std::ranges::count(std::array{"token", "key", "apikey", "secret", "password"}, last_word) > 0;
}

// Reports are made to be sent on, and a script's options may hold `--hf-token X` or `WANDB_API_KEY=X`.
std::vector<std::string> without_secrets(std::vector<std::string> words) {
  bool follows_its_flag = false;
  for (std::string& word : std::span(std::ranges::find(words, "--"), words.end())) {
    const std::size_t equals = word.find('=');
    const bool is_flag = word.starts_with('-');
    if (follows_its_flag && !is_flag) {
      word = "HIDDEN";
    } else if (equals != std::string::npos && names_a_secret(word.substr(0, equals))) {
      word.replace(equals + 1, std::string::npos, "HIDDEN");
    }
    follows_its_flag = is_flag && equals == std::string::npos && names_a_secret(word);
  }
  return words;
}

}  // namespace

std::string command_line(const std::vector<std::string>& arguments, const std::string& program) {
  std::string line = shell_word(program);
  for (const std::string& argument : without_secrets(arguments)) line += " " + shell_word(argument);
  return line;
}

}  // namespace ampbench
