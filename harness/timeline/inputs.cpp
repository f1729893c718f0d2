#include "harness/timeline/inputs.h"

#include <fmt/ranges.h>

#include <charconv>

#include "harness/core/text.h"

namespace ampbench::timeline {

std::vector<Shape> numbers_by_input(std::string_view list) {
  std::vector<Shape> inputs;
  if (list.size() > 2) inputs.emplace_back();
  int depth = 0;
  for (std::size_t i = 1; i + 1 < list.size(); ++i) {
    const char letter = list[i];
    depth += letter == '[' ? 1 : (letter == ']' ? -1 : 0);
    if (letter == ',' && depth == 0) inputs.emplace_back();
    if (list.substr(i).starts_with("True")) inputs.back().push_back(1);
    if (list.substr(i).starts_with("False")) inputs.back().push_back(0);
    if (letter < '0' || letter > '9') continue;
    Index number = kMaxElements + 1;  // Stays if it is too long to read.
    const std::string_view digits = list.substr(i, list.find_first_not_of("0123456789", i) - i);
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    i += digits.size() - 1;
    inputs.back().push_back(std::min(number, kMaxElements + 1));
  }
  return inputs;
}

Arithmetic first_type(std::string_view types) {
  for (const std::string& item : split(types, '"')) {
    if (item == "float") return Arithmetic::fp32;
    if (item.ends_with("Half")) return Arithmetic::fp16;
    if (item.ends_with("BFloat16")) return Arithmetic::bf16;
    if (item.starts_with("c10::Float8")) return Arithmetic::fp8;
    if (item == "double" || item.starts_with("c10::Float4")) return Arithmetic::other;
  }
  return Arithmetic::unknown;
}

std::string shapes_text(std::string_view list) {
  constexpr std::size_t kMostAxes = 6;  // Beyond that, it is a list of tensors.
  std::vector<std::string> pieces;
  for (const Shape& shape : numbers_by_input(list)) {
    if (!shape.empty())
      pieces.push_back(shape.size() > kMostAxes ? "list" : fmt::format("{}", fmt::join(shape, "x")));
  }
  return join(pieces, ", ");
}

}  // namespace ampbench::timeline
