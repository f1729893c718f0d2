// From a flag's text to its value. Errors name the flag.
#pragma once

#include <map>

#include "harness/core/error.h"
#include "harness/core/tensor.h"
#include "harness/core/text.h"

namespace ampbench {

using FlagTexts = std::vector<std::string>;
using Variables = std::map<std::string, double>;

struct Bounds {
  double low = 0, high = kMaxElements;
};
constexpr Bounds kPositive{1, kMaxElements};
constexpr Bounds kFraction{0, 0.999999};

// The items of a comma list that may have been given several times.
FlagTexts list_items(const std::string& flag, const FlagTexts& texts);

std::vector<std::size_t> name_list(const std::string& flag, const FlagTexts& texts, const Spellings& names);

template <class Enum>
std::vector<Enum> enum_list(const std::string& flag, const FlagTexts& texts) {
  std::vector<Enum> values;
  for (const std::size_t place : name_list(flag, texts, spellings(Enum{})))
    values.push_back(static_cast<Enum>(place));
  return values;
}

double real_value(const std::string& flag, const std::string& text, Bounds bounds);
Index whole_value(const std::string& flag, const std::string& text, Bounds bounds);
std::vector<Index> whole_list(const std::string& flag, const FlagTexts& texts);
Variables assignments(const std::string& flag, const FlagTexts& texts);

// As a shell would take it.
std::string command_line(const std::vector<std::string>& arguments, const std::string& program = "ampbench");

}  // namespace ampbench
